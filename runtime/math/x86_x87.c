// Lifts the x87 instructions that libm's `float` and `double` functions use:
// those that save and restore the environment, and tgamma's arithmetic.
#include "math/extended_float.h"

#include <fpu_control.h>

enum { ENVIRONMENT_WORDS = 7 };

// Returns the location of a register operand, or null for a memory operand.
static struct extended_float *find_x87_register(struct machine *machine,
                                                unsigned operand_index) {
  const ZydisDecodedOperand *operand =
      &machine->instruction.operands[operand_index];
  unsigned index = operand->reg.value - ZYDIS_REGISTER_ST0;
  return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 index < X87_REGISTER_COUNT
             ? &machine->state.x87[index]
             : nullptr;
}

static struct extended_float read_last_operand(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  const ZydisDecodedInstruction *info = &machine->instruction.info;
  unsigned index = info->operand_count_visible - 1;
  const struct extended_float *location = find_x87_register(machine, index);
  if (location)
    return *location;
  ir_id value = read_operand(machine, index);
  unsigned bits = machine->instruction.operands[index].size;
  bool is_integer = info->mnemonic == ZYDIS_MNEMONIC_FILD;
  if (is_integer && bits != 32)
    reject_instruction(machine, "has an unsupported operand size");
  if (bits == 32)
    value = ir_build_unary(
        ir, is_integer ? IR_INTEGER_TO_FLOAT : IR_FLOAT_CONVERT, 64, value);
  return convert_from_double(machine, value);
}

static void push_x87(struct machine *machine, struct extended_float value) {
  for (size_t i = X87_REGISTER_COUNT - 1; i; i--)
    machine->state.x87[i] = machine->state.x87[i - 1];
  machine->state.x87[0] = value;
}

static void pop_x87(struct machine *machine) {
  for (size_t i = 0; i + 1 < X87_REGISTER_COUNT; i++)
    machine->state.x87[i] = machine->state.x87[i + 1];
}

static void lift_store(struct machine *machine) {
  struct extended_float *location = find_x87_register(machine, 0);
  if (location)
    *location = machine->state.x87[0];
  else if (machine->instruction.operands[0].size == 64)
    write_operand(machine, 0,
                  convert_to_double(machine, machine->state.x87[0]));
  else
    reject_instruction(machine, "has an unsupported operand size");
}

static void lift_arithmetic(struct machine *machine, enum ir_opcode opcode,
                            bool is_reversed, bool pops) {
  struct extended_float *destination =
      machine->instruction.info.operand_count_visible == 2
          ? find_x87_register(machine, 0)
          : &machine->state.x87[0];
  struct extended_float source = read_last_operand(machine);
  struct extended_float a = is_reversed ? source : *destination;
  struct extended_float b = is_reversed ? *destination : source;
  if (opcode == IR_FLOAT_SUBTRACT)
    b.is_negative = ir_build_not(machine->ir, b.is_negative);
  *destination = opcode == IR_FLOAT_MULTIPLY ? multiply_extended(machine, a, b)
                 : opcode == IR_FLOAT_DIVIDE ? divide_extended(machine, a, b)
                                             : add_extended(machine, a, b);
  if (pops)
    pop_x87(machine);
}

// The control word always has its default value. The rest of the environment is
// unknown.
static bool lift_environment_instruction(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  ZydisMnemonic mnemonic = machine->instruction.info.mnemonic;
  ir_id value;
  switch (mnemonic) {
  case ZYDIS_MNEMONIC_FNSTENV:
    for (unsigned i = 0; i < ENVIRONMENT_WORDS; i++) {
      value = ir_build_unknown(ir, 32);
      store_memory(
          machine,
          ir_build_immediate(ir, IR_ADD, compute_address(machine, 0), 4 * i),
          32, value);
    }
    [[fallthrough]];
  case ZYDIS_MNEMONIC_FNSTCW:
    value = ir_build_constant(ir, 32, _FPU_DEFAULT);
    store_memory(machine, compute_address(machine, 0), 16, value);
    return true;
  case ZYDIS_MNEMONIC_FLDENV:
  case ZYDIS_MNEMONIC_FLDCW:
    value = load_memory(machine, compute_address(machine, 0), 16);
    assume_condition(machine,
                     ir_build_immediate(ir, IR_EQUAL, value, _FPU_DEFAULT),
                     "changes the floating-point mode");
    return true;
  case ZYDIS_MNEMONIC_FNSTSW:
    write_operand(machine, 0, ir_build_unknown(ir, 32));
    return true;
  default:
    return mnemonic == ZYDIS_MNEMONIC_FWAIT ||
           mnemonic == ZYDIS_MNEMONIC_FNCLEX;
  }
}

bool lift_x87_instruction(struct machine *machine) {
  ZydisMnemonic mnemonic = machine->instruction.info.mnemonic;
  switch (mnemonic) {
#define ARITHMETIC(name, opcode, is_reversed)                                  \
  case ZYDIS_MNEMONIC_##name:                                                  \
  case ZYDIS_MNEMONIC_##name##P:                                               \
    lift_arithmetic(machine, opcode, is_reversed,                              \
                    mnemonic == ZYDIS_MNEMONIC_##name##P);                     \
    return true
    ARITHMETIC(FADD, IR_FLOAT_ADD, false);
    ARITHMETIC(FSUB, IR_FLOAT_SUBTRACT, false);
    ARITHMETIC(FSUBR, IR_FLOAT_SUBTRACT, true);
    ARITHMETIC(FMUL, IR_FLOAT_MULTIPLY, false);
    ARITHMETIC(FDIV, IR_FLOAT_DIVIDE, false);
    ARITHMETIC(FDIVR, IR_FLOAT_DIVIDE, true);
#undef ARITHMETIC
  case ZYDIS_MNEMONIC_FLD:
  case ZYDIS_MNEMONIC_FILD:
    push_x87(machine, read_last_operand(machine));
    return true;
  case ZYDIS_MNEMONIC_FLDZ:
  case ZYDIS_MNEMONIC_FLD1: {
    uint64_t pattern =
        mnemonic == ZYDIS_MNEMONIC_FLD1 ? 0x3ff0'0000'0000'0000 : 0;
    push_x87(machine,
             convert_from_double(machine,
                                 ir_build_constant(machine->ir, 64, pattern)));
    return true;
  }
  case ZYDIS_MNEMONIC_FST:
  case ZYDIS_MNEMONIC_FSTP:
    lift_store(machine);
    if (mnemonic == ZYDIS_MNEMONIC_FSTP)
      pop_x87(machine);
    return true;
  case ZYDIS_MNEMONIC_FXCH: {
    // The low bits of the ModR/M byte name the register.
    struct extended_float *x87 = machine->state.x87, top = x87[0];
    x87[0] = x87[machine->instruction.info.raw.modrm.rm];
    x87[machine->instruction.info.raw.modrm.rm] = top;
    return true;
  }
  default:
    return lift_environment_instruction(machine);
  }
}

// Lifts general-purpose instructions other than control transfers.
#include "math/x86_flags.h"

#include "support/common.h"

static ir_id lift_logic(struct machine *machine, enum ir_opcode opcode,
                        ir_id left) {
  struct ir_function *ir = machine->ir;
  unsigned last = machine->instruction.info.operand_count_visible - 1;
  ir_id result = ir_build_binary(ir, opcode, left, read_operand(machine, last));
  ir_id cleared = ir_build_constant(ir, 1, 0);
  set_result_flags(machine, result, cleared, cleared);
  machine->state.conditions[CONDITION_LESS_OR_EQUAL] = ir_build_immediate(
      ir, IR_LESS_SIGNED, extend_operand(machine, result), 1);
  return result;
}

static ir_id lift_binary_sum(struct machine *machine, enum ir_opcode opcode,
                             bool uses_carry) {
  ir_id left = read_operand(machine, 0), right = read_operand(machine, 1);
  return lift_sum(machine, opcode, left, right,
                  uses_carry ? machine->state.conditions[CONDITION_BELOW]
                             : ir_build_constant(machine->ir, 1, 0));
}

// inc and dec preserve the carry flag.
static ir_id lift_increment(struct machine *machine, enum ir_opcode opcode) {
  struct ir_function *ir = machine->ir;
  const ir_id *conditions = machine->state.conditions;
  ir_id carry = conditions[CONDITION_BELOW], operand = read_operand(machine, 0);
  ir_id one = ir_build_immediate(ir, IR_ADD, build_zero(machine), 1);
  ir_id result =
      lift_sum(machine, opcode, operand, one, ir_build_constant(ir, 1, 0));
  set_result_flags(machine, result, carry, conditions[CONDITION_OVERFLOW]);
  return result;
}

static ir_id read_shift_count(struct machine *machine) {
  unsigned last = machine->instruction.info.operand_count_visible - 1;
  return ir_build_immediate(
      machine->ir, IR_AND,
      ir_build_resize(machine->ir, read_operand(machine, last), 32),
      get_width(machine) == 64 ? 63 : 31);
}

static ir_id subtract_from(struct ir_function *ir, uint64_t constant,
                           ir_id value) {
  return ir_build_binary(
      ir, IR_SUBTRACT, ir_build_constant(ir, ir_get_bits(ir, value), constant),
      value);
}

// Shifts `value` by `count`. If `fill` is not zero, it supplies the new bits.
static ir_id build_shift(struct machine *machine, enum ir_opcode opcode,
                         ir_id value, ir_id fill, ir_id count) {
  struct ir_function *ir = machine->ir;
  if (opcode == IR_SHIFT_RIGHT_SIGNED)
    value = extend_operand(machine, value);
  ir_id result = ir_build_binary(ir, opcode, value, count);
  if (fill) {
    if (get_width(machine) < 32)
      reject_instruction(machine, "has an unsupported operand size");
    ir_id complement = subtract_from(ir, get_width(machine), count);
    result = ir_build_binary(ir, IR_OR, result,
                             ir_build_binary(ir,
                                             opcode == IR_SHIFT_LEFT
                                                 ? IR_SHIFT_RIGHT_UNSIGNED
                                                 : IR_SHIFT_LEFT,
                                             fill, complement));
  }
  return truncate_result(machine, result);
}

static ir_id lift_shift(struct machine *machine, enum ir_opcode opcode,
                        ir_id fill) {
  struct ir_function *ir = machine->ir;
  ir_id value = read_operand(machine, 0), count = read_shift_count(machine);
  ir_id result = build_shift(machine, opcode, value, fill, count);
  ir_id carry = 0;
  if (get_width(machine) >= 32)
    carry = test_bit(ir, value,
                     opcode == IR_SHIFT_LEFT
                         ? subtract_from(ir, get_width(machine), count)
                         : ir_build_immediate(ir, IR_SUBTRACT, count, 1));
  // A count of zero preserves the flags, so compilers use them only after a
  // constant count.
  if (ir->values[count].known_ones)
    set_result_flags(machine, result, carry, 0);
  else
    set_flags(machine, 0, 0, 0, 0);
  return result;
}

// Lifts shlx, shrx, sarx and rorx, which preserve the flags.
static ir_id lift_flagless_shift(struct machine *machine, enum ir_opcode opcode,
                                 bool rotates) {
  ir_id value = read_operand(machine, 1);
  return build_shift(machine, opcode, value, rotates ? value : 0,
                     read_shift_count(machine));
}

static void lift_rotate(struct machine *machine, enum ir_opcode opcode) {
  write_operand(machine, 0,
                lift_shift(machine, opcode, read_operand(machine, 0)));
  set_flags(machine, 0, 0, 0, 0);
}

// Lifts bt, and returns the mask of the tested bit.
static ir_id lift_bit_test(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  const ZydisDecodedOperand *operands = machine->instruction.operands;
  if (get_width(machine) < 32 ||
      (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER))
    reject_instruction(machine, "has an unsupported operand");
  ir_id position = read_shift_count(machine);
  set_flags(machine, test_bit(ir, read_operand(machine, 0), position),
            machine->state.conditions[CONDITION_EQUAL], 0, 0);
  return ir_build_binary(ir, IR_SHIFT_LEFT,
                         ir_build_immediate(ir, IR_ADD, build_zero(machine), 1),
                         position);
}

static ir_id modify_destination(struct machine *machine, enum ir_opcode opcode,
                                ir_id mask) {
  return ir_build_binary(machine->ir, opcode, read_operand(machine, 0), mask);
}

static ir_id lift_bit_scan(struct machine *machine, ZydisMnemonic mnemonic) {
  struct ir_function *ir = machine->ir;
  unsigned width = get_width(machine);
  if (width < 32)
    reject_instruction(machine, "has an unsupported operand size");
  ir_id source = read_operand(machine, 1);
  ir_id is_zero = ir_build_immediate(ir, IR_EQUAL, source, 0);
  bool is_trailing =
      mnemonic == ZYDIS_MNEMONIC_TZCNT || mnemonic == ZYDIS_MNEMONIC_BSF;
  if (is_trailing) { // Keeps a 1 for each trailing zero.
    ir_id inverted = ir_build_not(ir, source);
    source = ir_build_binary(ir, IR_AND, inverted,
                             ir_build_immediate(ir, IR_SUBTRACT, source, 1));
  }
  ir_id count = ir_build_unary(ir, IR_COUNT_LEADING_ZEROS, 32, source);
  if (mnemonic != ZYDIS_MNEMONIC_LZCNT)
    count = subtract_from(ir, is_trailing ? width : width - 1, count);
  count = ir_build_resize(ir, count, MAX(width, 32));
  if (mnemonic == ZYDIS_MNEMONIC_LZCNT || mnemonic == ZYDIS_MNEMONIC_TZCNT) {
    set_flags(machine, is_zero, ir_build_immediate(ir, IR_EQUAL, count, 0), 0,
              0);
    return count;
  }
  set_flags(machine, 0, is_zero, 0, 0);
  return ir_build_select(ir, is_zero, read_operand(machine, 0), count);
}

static ir_id lift_zero_high_bits(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  ir_id position = ir_build_immediate(
      ir, IR_AND, ir_build_resize(ir, read_operand(machine, 2), 32), 255);
  ir_id mask = ir_build_not(
      ir, ir_build_binary(ir, IR_SHIFT_LEFT,
                          ir_build_not(ir, build_zero(machine)), position));
  ir_id result = ir_build_binary(ir, IR_AND, read_operand(machine, 1), mask);
  set_result_flags(machine, result, 0, ir_build_constant(ir, 1, 0));
  return result;
}

// Lifts mul, mulx and every form of imul.
static void lift_multiply(struct machine *machine, enum ir_opcode high_opcode) {
  struct ir_function *ir = machine->ir;
  const ZydisDecodedInstruction *info = &machine->instruction.info;
  unsigned width = get_width(machine), count = info->operand_count_visible;
  bool is_mulx = info->mnemonic == ZYDIS_MNEMONIC_MULX;
  if (width < 32)
    reject_instruction(machine, "has an unsupported operand size");
  ir_id right = read_operand(machine, count - 1);
  ir_id left = is_mulx || count == 1
                   ? read_general(machine, is_mulx ? RDX : RAX, width)
                   : read_operand(machine, count - 2);
  ir_id low = ir_build_binary(ir, IR_MULTIPLY, left, right);
  ir_id high = ir_build_binary(ir, high_opcode, left, right);
  if (is_mulx) {
    write_operand(machine, 1, low);
    write_operand(machine, 0, high);
    return;
  }
  if (count == 1) {
    write_general(machine, RAX, width, low);
    write_general(machine, RDX, width, high);
  } else {
    write_operand(machine, 0, low);
  }
  ir_id extension =
      high_opcode == IR_MULTIPLY_HIGH_SIGNED
          ? ir_build_immediate(ir, IR_SHIFT_RIGHT_SIGNED, low, width - 1)
          : build_zero(machine);
  ir_id overflow =
      ir_build_not(ir, ir_build_binary(ir, IR_EQUAL, high, extension));
  set_flags(machine, overflow, 0, 0, overflow);
}

static void lift_divide(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  unsigned width = get_width(machine);
  if (width < 32)
    reject_instruction(machine, "has an unsupported operand size");
  ir_id divisor = read_operand(machine, 0);
  ir_id dividend = read_general(machine, RAX, width);
  assume_condition(
      machine,
      ir_build_immediate(ir, IR_EQUAL, read_general(machine, RDX, width), 0),
      "has a dividend wider than its divisor");
  ir_id quotient = ir_build_binary(ir, IR_DIVIDE_UNSIGNED, dividend, divisor);
  write_general(machine, RAX, width, quotient);
  write_general(
      machine, RDX, width,
      ir_build_binary(ir, IR_SUBTRACT, dividend,
                      ir_build_binary(ir, IR_MULTIPLY, quotient, divisor)));
  set_flags(machine, 0, 0, 0, 0);
}

// Returns the new value of the first operand, or zero for other instructions.
static ir_id compute_destination(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  const struct x86_instruction *instruction = &machine->instruction;
  unsigned bits = MAX(get_width(machine), 32);
  ir_id operand;
  if (instruction->info.meta.category == ZYDIS_CATEGORY_SETCC) {
    operand = ir_build_constant(ir, 32, 1);
    ir_id condition = read_condition(machine);
    return ir_build_select(ir, condition, operand, build_zero(machine));
  }
  if (instruction->info.meta.category == ZYDIS_CATEGORY_CMOV) {
    operand = read_operand(machine, 1);
    ir_id condition = read_condition(machine);
    return ir_build_select(ir, condition, operand, read_operand(machine, 0));
  }
  switch (instruction->info.mnemonic) {
  case ZYDIS_MNEMONIC_MOV:
  case ZYDIS_MNEMONIC_MOVZX:
    return ir_build_resize(ir, read_operand(machine, 1), bits);
  case ZYDIS_MNEMONIC_MOVSX:
  case ZYDIS_MNEMONIC_MOVSXD:
    return extend_sign(ir, read_operand(machine, 1),
                       instruction->operands[1].size, bits);
  case ZYDIS_MNEMONIC_LEA:
    return ir_build_resize(ir, compute_address(machine, 1), bits);
  case ZYDIS_MNEMONIC_ADD:
    return lift_binary_sum(machine, IR_ADD, false);
  case ZYDIS_MNEMONIC_ADC:
    return lift_binary_sum(machine, IR_ADD, true);
  case ZYDIS_MNEMONIC_SUB:
    return lift_binary_sum(machine, IR_SUBTRACT, false);
  case ZYDIS_MNEMONIC_SBB:
    return lift_binary_sum(machine, IR_SUBTRACT, true);
  case ZYDIS_MNEMONIC_INC:
    return lift_increment(machine, IR_ADD);
  case ZYDIS_MNEMONIC_DEC:
    return lift_increment(machine, IR_SUBTRACT);
  case ZYDIS_MNEMONIC_NEG:
    operand = read_operand(machine, 0);
    return lift_sum(machine, IR_SUBTRACT, build_zero(machine), operand,
                    ir_build_constant(ir, 1, 0));
  case ZYDIS_MNEMONIC_NOT:
    return ir_build_not(ir, read_operand(machine, 0));
  case ZYDIS_MNEMONIC_AND:
    return lift_logic(machine, IR_AND, read_operand(machine, 0));
  case ZYDIS_MNEMONIC_ANDN:
    return lift_logic(machine, IR_AND,
                      ir_build_not(ir, read_operand(machine, 1)));
  case ZYDIS_MNEMONIC_OR:
    return lift_logic(machine, IR_OR, read_operand(machine, 0));
  case ZYDIS_MNEMONIC_XOR:
    return lift_logic(machine, IR_XOR, read_operand(machine, 0));
  case ZYDIS_MNEMONIC_SHL:
    return lift_shift(machine, IR_SHIFT_LEFT, 0);
  case ZYDIS_MNEMONIC_SHR:
    return lift_shift(machine, IR_SHIFT_RIGHT_UNSIGNED, 0);
  case ZYDIS_MNEMONIC_SAR:
    return lift_shift(machine, IR_SHIFT_RIGHT_SIGNED, 0);
  case ZYDIS_MNEMONIC_SHLD:
    return lift_shift(machine, IR_SHIFT_LEFT, read_operand(machine, 1));
  case ZYDIS_MNEMONIC_SHRD:
    return lift_shift(machine, IR_SHIFT_RIGHT_UNSIGNED,
                      read_operand(machine, 1));
  case ZYDIS_MNEMONIC_SHLX:
    return lift_flagless_shift(machine, IR_SHIFT_LEFT, false);
  case ZYDIS_MNEMONIC_SHRX:
    return lift_flagless_shift(machine, IR_SHIFT_RIGHT_UNSIGNED, false);
  case ZYDIS_MNEMONIC_SARX:
    return lift_flagless_shift(machine, IR_SHIFT_RIGHT_SIGNED, false);
  case ZYDIS_MNEMONIC_RORX:
    return lift_flagless_shift(machine, IR_SHIFT_RIGHT_UNSIGNED, true);
  case ZYDIS_MNEMONIC_BTS:
    return modify_destination(machine, IR_OR, lift_bit_test(machine));
  case ZYDIS_MNEMONIC_BTC:
    return modify_destination(machine, IR_XOR, lift_bit_test(machine));
  case ZYDIS_MNEMONIC_BTR:
    return modify_destination(machine, IR_AND,
                              ir_build_not(ir, lift_bit_test(machine)));
  case ZYDIS_MNEMONIC_BSF:
  case ZYDIS_MNEMONIC_BSR:
  case ZYDIS_MNEMONIC_LZCNT:
  case ZYDIS_MNEMONIC_TZCNT:
    return lift_bit_scan(machine, instruction->info.mnemonic);
  case ZYDIS_MNEMONIC_BZHI:
    return lift_zero_high_bits(machine);
  default:
    return 0;
  }
}

bool lift_integer_instruction(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  unsigned width = get_width(machine);
  ir_id value = compute_destination(machine);
  if (value) {
    write_operand(machine, 0, value);
    return true;
  }
  switch (machine->instruction.info.mnemonic) {
  case ZYDIS_MNEMONIC_NOP:
  case ZYDIS_MNEMONIC_ENDBR64:
    return true;
  case ZYDIS_MNEMONIC_CMP:
    lift_binary_sum(machine, IR_SUBTRACT, false);
    return true;
  case ZYDIS_MNEMONIC_TEST:
    lift_logic(machine, IR_AND, read_operand(machine, 0));
    return true;
  case ZYDIS_MNEMONIC_BT:
    lift_bit_test(machine);
    return true;
  case ZYDIS_MNEMONIC_ROL:
    lift_rotate(machine, IR_SHIFT_LEFT);
    return true;
  case ZYDIS_MNEMONIC_ROR:
    lift_rotate(machine, IR_SHIFT_RIGHT_UNSIGNED);
    return true;
  case ZYDIS_MNEMONIC_MUL:
  case ZYDIS_MNEMONIC_MULX:
    lift_multiply(machine, IR_MULTIPLY_HIGH_UNSIGNED);
    return true;
  case ZYDIS_MNEMONIC_IMUL:
    lift_multiply(machine, IR_MULTIPLY_HIGH_SIGNED);
    return true;
  case ZYDIS_MNEMONIC_DIV:
    lift_divide(machine);
    return true;
  case ZYDIS_MNEMONIC_CWDE:
  case ZYDIS_MNEMONIC_CDQE:
    value = read_general(machine, RAX, width / 2);
    write_general(machine, RAX, width,
                  extend_sign(ir, value, width / 2, width));
    return true;
  case ZYDIS_MNEMONIC_CDQ:
  case ZYDIS_MNEMONIC_CQO:
    value = read_general(machine, RAX, width);
    write_general(
        machine, RDX, width,
        ir_build_immediate(ir, IR_SHIFT_RIGHT_SIGNED, value, width - 1));
    return true;
  case ZYDIS_MNEMONIC_XCHG: {
    value = read_operand(machine, 0);
    write_operand(machine, 0, read_operand(machine, 1));
    write_operand(machine, 1, value);
    return true;
  }
  case ZYDIS_MNEMONIC_PUSH:
    if (width == 64)
      push_value(machine, read_operand(machine, 0));
    return width == 64;
  case ZYDIS_MNEMONIC_POP:
    if (width == 64)
      write_operand(machine, 0, pop_value(machine));
    return width == 64;
  case ZYDIS_MNEMONIC_LEAVE:
    machine->state.general[RSP] = machine->state.general[RBP];
    machine->state.general[RBP] = pop_value(machine);
    return width == 64;
  default:
    return false;
  }
}

// Lifts SSE, AVX and FMA instructions, element by element.
#include "math/machine.h"

#include "math/x86_vector_rules.h"
#include "support/common.h"

#include <xmmintrin.h>

// The operands of an instruction, in the same roles for SSE and VEX forms.
struct vector_operands {
  struct vector first;  // The destination itself in a two-operand form.
  struct vector second; // The last source.
  struct vector third;  // FMA's destination, or a variable blend's mask.
  unsigned second_index;
  unsigned immediate;
  bool has_immediate;
};

static ir_id get_element(struct ir_function *ir, const struct vector *vector,
                         unsigned bits, unsigned index) {
  return bits == 64 ? vector->lanes[index]
                    : ir_build_half(ir, vector->lanes[index / 2], index % 2);
}

static void set_element(struct ir_function *ir, struct vector *vector,
                        unsigned bits, unsigned index, ir_id value) {
  if (bits == 64) {
    vector->lanes[index] = value;
    return;
  }
  ir_id halves[2];
  halves[index % 2] = value;
  halves[!(index % 2)] = get_element(ir, vector, 32, index ^ 1);
  vector->lanes[index / 2] = ir_build_binary(ir, IR_PACK, halves[0], halves[1]);
}

static struct vector build_zero_vector(struct ir_function *ir) {
  ir_id zero = ir_build_constant(ir, 64, 0);
  return (struct vector){{zero, zero, zero, zero}};
}

// Returns the location of an XMM or YMM operand, or null.
static struct vector *find_vector_register(struct machine *machine,
                                           unsigned operand_index) {
  const ZydisDecodedOperand *operand =
      &machine->instruction.operands[operand_index];
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
    return nullptr;
  ZydisRegister name = operand->reg.value;
  unsigned index = name - (name >= ZYDIS_REGISTER_YMM0 ? ZYDIS_REGISTER_YMM0
                                                       : ZYDIS_REGISTER_XMM0);
  return index < REGISTER_COUNT ? &machine->state.vectors[index] : nullptr;
}

static bool is_wide_memory(const ZydisDecodedOperand *operand) {
  return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size > 64;
}

static ir_id compute_lane_address(struct machine *machine,
                                  unsigned operand_index, unsigned lane) {
  return ir_build_immediate(machine->ir, IR_ADD,
                            compute_address(machine, operand_index), 8 * lane);
}

// Zero-extends a memory or general-register operand.
static struct vector read_vector(struct machine *machine, unsigned index) {
  const ZydisDecodedOperand *operand = &machine->instruction.operands[index];
  const struct vector *location = find_vector_register(machine, index);
  if (location)
    return *location;
  struct vector vector = build_zero_vector(machine->ir);
  if (!is_wide_memory(operand))
    vector.lanes[0] =
        ir_build_resize(machine->ir, read_operand(machine, index), 64);
  else
    for (unsigned lane = 0; lane < operand->size / 64; lane++)
      vector.lanes[lane] =
          load_memory(machine, compute_lane_address(machine, index, lane), 64);
  return vector;
}

static void write_destination(struct machine *machine, struct vector vector) {
  const struct x86_instruction *instruction = &machine->instruction;
  const ZydisDecodedOperand *operand = &instruction->operands[0];
  struct vector *location = find_vector_register(machine, 0);
  if (location) {
    // SSE preserves the upper half of the YMM register, and VEX clears it.
    struct vector upper =
        instruction->info.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX
            ? build_zero_vector(machine->ir)
            : *location;
    if (operand->reg.value < ZYDIS_REGISTER_YMM0)
      for (unsigned lane = 2; lane < VECTOR_LANES; lane++)
        vector.lanes[lane] = upper.lanes[lane];
    *location = vector;
  } else if (is_wide_memory(operand)) {
    for (unsigned lane = 0; lane < operand->size / 64; lane++)
      store_memory(machine, compute_lane_address(machine, 0, lane), 64,
                   vector.lanes[lane]);
  } else {
    write_operand(machine, 0,
                  ir_build_resize(machine->ir, vector.lanes[0], operand->size));
  }
}

static struct vector_operands read_operands(struct machine *machine,
                                            enum vector_family family) {
  const struct x86_instruction *instruction = &machine->instruction;
  struct vector_operands operands = {.first = build_zero_vector(machine->ir)};
  unsigned last = instruction->info.operand_count_visible - 1;
  if (instruction->operands[last].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    operands.immediate = instruction->operands[last--].imm.value.u & 255;
    operands.has_immediate = true;
  }
  if (family == VARIABLE_BLEND)
    operands.third =
        last == 3 ? read_vector(machine, last--) : machine->state.vectors[0];
  if (family == FMA)
    operands.third = read_vector(machine, 0);
  operands.second_index = last;
  operands.second = read_vector(machine, last);
  if (last && find_vector_register(machine, last - 1))
    operands.first = read_vector(machine, last - 1);
  return operands;
}

static unsigned get_vector_bits(const struct machine *machine) {
  return MAX(machine->instruction.info.avx.vector_length, 128);
}

static ir_id build_round(struct ir_function *ir, ir_id value,
                         enum ir_rounding rounding) {
  return ir_build(ir, (struct ir_value){.opcode = IR_FLOAT_ROUND,
                                        .bits = ir_get_bits(ir, value),
                                        .modifier = rounding,
                                        .operands = {value}});
}

static ir_id build_conversion(struct ir_function *ir,
                              enum conversion conversion, unsigned bits,
                              ir_id value) {
  if (conversion == FROM_FLOAT)
    return ir_build_unary(ir, IR_FLOAT_CONVERT, bits, value);
  if (conversion == FROM_INTEGER)
    return ir_build_unary(ir, IR_INTEGER_TO_FLOAT, bits, value);
  if (conversion == ROUND_TO_INTEGER)
    value = build_round(ir, value, IR_TO_NEAREST);
  // x86 gives the minimum integer for a NaN and for positive overflow too.
  uint64_t limit = ir_get_bits(ir, value) == 64 ? (uint64_t)(1022 + bits) << 52
                                                : (uint64_t)(126 + bits) << 23;
  ir_id is_in_range = ir_build_float_compare(
      ir, IR_IS_LESS, value,
      ir_build_constant(ir, ir_get_bits(ir, value), limit));
  ir_id integer = ir_build_unary(ir, IR_FLOAT_TO_INTEGER, bits, value);
  return ir_build_select(
      ir, is_in_range, integer,
      ir_build_constant(ir, bits, (uint64_t)1 << (bits - 1)));
}

static ir_id build_mask(struct ir_function *ir, ir_id condition,
                        unsigned bits) {
  ir_id ones = ir_build_constant(ir, bits, UINT64_MAX);
  return ir_build_select(ir, condition, ones, ir_build_constant(ir, bits, 0));
}

// Returns the set of ir_relation for the immediate of cmpps.
static unsigned decode_predicate(unsigned predicate) {
  static const uint8_t relations[] = {
      IR_IS_EQUAL, IR_IS_LESS, IR_IS_LESS | IR_IS_EQUAL, IR_IS_UNORDERED};
  return relations[predicate % 4] ^ (predicate & 4 ? IR_ANY_RELATION : 0) ^
         (predicate & 8 ? IR_IS_UNORDERED : 0);
}

static ir_id build_fma(struct ir_function *ir, struct vector_rule rule,
                       ir_id destination, ir_id first, ir_id second) {
  static const uint8_t positions[][3] = {{0, 2, 1}, {1, 0, 2}, {1, 2, 0}};
  const uint8_t *position = positions[rule.detail / ORDER_213];
  const ir_id ids[] = {destination, first, second};
  return ir_build(
      ir, (struct ir_value){.opcode = IR_FLOAT_FMA,
                            .bits = rule.bits,
                            .modifier = rule.detail & ~ORDER_MASK,
                            .operands = {ids[position[0]], ids[position[1]],
                                         ids[position[2]]}});
}

// Returns element `index` of the result of a family up to VARIABLE_BLEND.
static ir_id compute_element(struct ir_function *ir, struct vector_rule rule,
                             const struct vector_operands *operands,
                             unsigned index) {
  unsigned bits = rule.bits, immediate = operands->immediate;
  ir_id first = get_element(ir, &operands->first, bits, index);
  ir_id second = get_element(ir, &operands->second, bits, index), result;
  switch (rule.family) {
  case AND_NOT:
    return ir_build_binary(ir, IR_AND, ir_build_not(ir, first), second);
  case SHIFT:
    return ir_build_immediate(ir, rule.detail, second, immediate);
  case SQUARE_ROOT:
    return ir_build_unary(ir, IR_FLOAT_SQRT, bits, second);
  case ROUND: // Bit 2 selects MXCSR's rounding mode.
    return build_round(ir, second,
                       immediate & 4 ? IR_TO_NEAREST : immediate % 4);
  case MINIMUM_OR_MAXIMUM:
    return ir_build_select(
        ir, ir_build_float_compare(ir, rule.detail, first, second), first,
        second);
  case COMPARE:
    result =
        ir_build_float_compare(ir, decode_predicate(immediate), first, second);
    return build_mask(ir, result, bits);
  case FMA:
    return build_fma(ir, rule, get_element(ir, &operands->third, bits, index),
                     first, second);
  case BLEND:
    return immediate >> index & 1 ? second : first;
  case VARIABLE_BLEND:
    result = get_element(ir, &operands->third, bits, index);
    return ir_build_select(
        ir, ir_build_immediate(ir, IR_LESS_SIGNED, result, 0), second, first);
  default:
    result = ir_build_binary(ir, rule.detail, first, second);
    return rule.detail == IR_EQUAL ? build_mask(ir, result, bits) : result;
  }
}

// Returns element `index` of the result of a family from UNPACK to BROADCAST.
// All but the last select within each 128 bits.
static ir_id select_element(struct ir_function *ir, struct vector_rule rule,
                            const struct vector_operands *operands,
                            unsigned index) {
  unsigned count = 128 / rule.bits, position = index % count;
  unsigned source = index - position;
  bool is_first = false;
  if (rule.family == UNPACK) {
    is_first = index % 2 == 0;
    source += rule.detail * count / 2 + position / 2;
  } else if (rule.family == DUPLICATE) {
    source = (index & ~1u) + rule.detail;
  } else if (rule.family == BROADCAST) {
    source = 0;
  } else {
    is_first = rule.family == SHUFFLE && position < count / 2;
    source += rule.bits == 64 ? operands->immediate >> index & 1
                              : operands->immediate >> 2 * position & 3;
  }
  return get_element(ir, is_first ? &operands->first : &operands->second,
                     rule.bits, source);
}

static struct vector lift_elements(struct machine *machine,
                                   struct vector_rule rule,
                                   const struct vector_operands *operands) {
  struct ir_function *ir = machine->ir;
  unsigned source_bits = rule.source_bits;
  if (rule.family == CONVERT && !source_bits)
    source_bits = machine->instruction.operands[operands->second_index].size;
  unsigned count = get_vector_bits(machine) / MAX(rule.bits, source_bits);
  struct vector result = build_zero_vector(ir);
  if (rule.is_scalar) {
    count = 1;
    result = rule.family == FMA ? operands->third : operands->first;
  }
  for (unsigned i = 0; i < count; i++)
    set_element(ir, &result, rule.bits, i,
                rule.family < CONVERT ? compute_element(ir, rule, operands, i)
                : rule.family > CONVERT
                    ? select_element(ir, rule, operands, i)
                    : build_conversion(
                          ir, rule.detail, rule.bits,
                          get_element(ir, &operands->second, source_bits, i)));
  return result;
}

// Returns `to` with its element `to_index` copied from `from`. `bits` may be
// 128.
static struct vector copy_element(struct ir_function *ir, unsigned bits,
                                  struct vector to, unsigned to_index,
                                  const struct vector *from,
                                  unsigned from_index) {
  unsigned part_bits = MIN(bits, 64), part_count = bits / part_bits;
  for (unsigned i = 0; i < part_count; i++)
    set_element(ir, &to, part_bits, to_index * part_count + i,
                get_element(ir, from, part_bits, from_index * part_count + i));
  return to;
}

// Returns the result of a family from MOVE to CONVERT_TO_GENERAL.
static struct vector lift_move(struct machine *machine, struct vector_rule rule,
                               const struct vector_operands *operands) {
  struct ir_function *ir = machine->ir;
  const struct vector *source = &operands->second;
  struct vector result = build_zero_vector(ir);
  bool is_from_register = find_vector_register(machine, operands->second_index);
  unsigned bits = rule.bits, immediate = operands->immediate;
  switch (rule.family) {
  case MOVE:
    return rule.is_scalar ? copy_element(ir, bits, result, 0, source, 0)
                          : *source;
  case MOVE_SCALAR:
    return copy_element(ir, bits, is_from_register ? operands->first : result,
                        0, source, 0);
  case MOVE_HALF:
    if (!find_vector_register(machine, 0))
      return copy_element(ir, 64, result, 0, source, rule.detail);
    return copy_element(ir, 64, operands->first, rule.detail % 2, source,
                        rule.detail / 2);
  case EXTRACT:
    return copy_element(ir, bits, result, 0, source,
                        immediate % (get_vector_bits(machine) / bits));
  case INSERT:
    return copy_element(ir, bits, operands->first,
                        immediate % (get_vector_bits(machine) / bits), source,
                        0);
  case INSERT_FLOAT:
    result = copy_element(ir, 32, operands->first, immediate / 16 % 4, source,
                          is_from_register ? immediate / 64 : 0);
    for (unsigned i = 0; i < 4; i++)
      if (immediate >> i & 1)
        set_element(ir, &result, 32, i, ir_build_constant(ir, 32, 0));
    return result;
  case MOVE_SIGNS: {
    ir_id signs = ir_build_constant(ir, 32, 0);
    for (unsigned i = 0; i < get_vector_bits(machine) / bits; i++) {
      ir_id high = get_element(ir, source, 32, (i + 1) * bits / 32 - 1);
      ir_id sign = ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, high, 31);
      signs = ir_build_binary(ir, IR_OR, signs,
                              ir_build_immediate(ir, IR_SHIFT_LEFT, sign, i));
    }
    set_element(ir, &result, 32, 0, signs);
    return result;
  }
  default:
    bits = machine->instruction.operands[0].size;
    set_element(ir, &result, bits, 0,
                build_conversion(ir, rule.detail, bits,
                                 get_element(ir, source, rule.source_bits, 0)));
    return result;
  }
}

static void lift_comparison(struct machine *machine, unsigned bits,
                            const struct vector_operands *operands) {
  static const uint8_t relations[CONDITION_COUNT] = {
      [CONDITION_BELOW] = IR_IS_UNORDERED | IR_IS_LESS,
      [CONDITION_EQUAL] = IR_IS_UNORDERED | IR_IS_EQUAL,
      [CONDITION_BELOW_OR_EQUAL] = IR_IS_UNORDERED | IR_IS_LESS | IR_IS_EQUAL,
      [CONDITION_PARITY] = IR_IS_UNORDERED,
      [CONDITION_LESS_OR_EQUAL] = IR_IS_UNORDERED | IR_IS_EQUAL};
  struct ir_function *ir = machine->ir;
  ir_id left = get_element(ir, &operands->first, bits, 0);
  ir_id right = get_element(ir, &operands->second, bits, 0);
  for (size_t i = 0; i < CONDITION_COUNT; i++)
    machine->state.conditions[i] =
        ir_build_float_compare(ir, relations[i], left, right);
}

// MXCSR always has its default control bits and unknown exception flags.
static bool lift_state_instruction(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  ir_id value;
  switch (machine->instruction.info.mnemonic) {
  case ZYDIS_MNEMONIC_STMXCSR:
  case ZYDIS_MNEMONIC_VSTMXCSR:
    value = ir_build_immediate(ir, IR_AND, ir_build_unknown(ir, 32),
                               _MM_EXCEPT_MASK);
    write_operand(machine, 0,
                  ir_build_immediate(ir, IR_OR, value, _MM_MASK_MASK));
    return true;
  case ZYDIS_MNEMONIC_LDMXCSR:
  case ZYDIS_MNEMONIC_VLDMXCSR:
    value = ir_build_immediate(ir, IR_AND, read_operand(machine, 0),
                               ~(uint64_t)_MM_EXCEPT_MASK);
    assume_condition(machine,
                     ir_build_immediate(ir, IR_EQUAL, value, _MM_MASK_MASK),
                     "changes the floating-point mode");
    return true;
  case ZYDIS_MNEMONIC_VZEROUPPER:
    for (size_t i = 0; i < REGISTER_COUNT; i++)
      for (size_t lane = 2; lane < VECTOR_LANES; lane++)
        machine->state.vectors[i].lanes[lane] = ir_build_constant(ir, 64, 0);
    return true;
  default:
    return false;
  }
}

bool lift_vector_instruction(struct machine *machine) {
  const ZydisDecodedInstruction *info = &machine->instruction.info;
  struct vector_rule rule = vector_rules[info->mnemonic];
  // movsd and cmpsd are also the names of string instructions.
  if (rule.family == UNSUPPORTED ||
      info->meta.category == ZYDIS_CATEGORY_STRINGOP)
    return lift_state_instruction(machine);
  struct vector_operands operands = read_operands(machine, rule.family);
  if ((rule.family == SHIFT || rule.family == PERMUTE) &&
      !operands.has_immediate)
    return false;
  if (rule.family == COMPARE_TO_FLAGS)
    lift_comparison(machine, rule.bits, &operands);
  else
    write_destination(machine, rule.family < MOVE
                                   ? lift_elements(machine, rule, &operands)
                                   : lift_move(machine, rule, &operands));
  return true;
}

#include "math/x86_flags.h"

#include "support/common.h"

unsigned get_width(const struct machine *machine) {
  return machine->instruction.info.operand_width;
}

ir_id build_zero(struct machine *machine) {
  return ir_build_constant(machine->ir, MAX(get_width(machine), 32), 0);
}

ir_id truncate_result(struct machine *machine, ir_id value) {
  return ir_build_immediate(machine->ir, IR_AND, value,
                            ir_get_mask(get_width(machine)));
}

ir_id extend_sign(struct ir_function *ir, ir_id value, unsigned from_bits,
                  unsigned to_bits) {
  if (from_bits < 32)
    value = ir_build_immediate(
        ir, IR_SHIFT_RIGHT_SIGNED,
        ir_build_immediate(ir, IR_SHIFT_LEFT, value, 32 - from_bits),
        32 - from_bits);
  if (ir_get_bits(ir, value) == to_bits)
    return value;
  return ir_build_binary(
      ir, IR_PACK, value,
      ir_build_immediate(ir, IR_SHIFT_RIGHT_SIGNED, value, 31));
}

ir_id extend_operand(struct machine *machine, ir_id value) {
  unsigned width = get_width(machine);
  return extend_sign(machine->ir, value, width, MAX(width, 32));
}

static ir_id test_sign(struct machine *machine, ir_id value) {
  return ir_build_immediate(machine->ir, IR_LESS_SIGNED,
                            extend_operand(machine, value), 0);
}

ir_id test_bit(struct ir_function *ir, ir_id value, ir_id position) {
  ir_id shifted = ir_build_resize(
      ir, ir_build_binary(ir, IR_SHIFT_RIGHT_UNSIGNED, value, position), 32);
  return ir_build_immediate(ir, IR_EQUAL,
                            ir_build_immediate(ir, IR_AND, shifted, 1), 1);
}

void set_flags(struct machine *machine, ir_id carry, ir_id zero, ir_id sign,
               ir_id overflow) {
  struct ir_function *ir = machine->ir;
  ir_id *conditions = machine->state.conditions;
  conditions[CONDITION_PARITY] = ir_build_unknown(ir, 1);
  conditions[CONDITION_BELOW] = carry ? carry : ir_build_unknown(ir, 1);
  conditions[CONDITION_EQUAL] = zero ? zero : ir_build_unknown(ir, 1);
  conditions[CONDITION_SIGN] = sign ? sign : ir_build_unknown(ir, 1);
  conditions[CONDITION_OVERFLOW] =
      overflow ? overflow : ir_build_unknown(ir, 1);
  conditions[CONDITION_BELOW_OR_EQUAL] = ir_build_binary(
      ir, IR_OR, conditions[CONDITION_BELOW], conditions[CONDITION_EQUAL]);
  conditions[CONDITION_LESS] = ir_build_binary(
      ir, IR_XOR, conditions[CONDITION_SIGN], conditions[CONDITION_OVERFLOW]);
  conditions[CONDITION_LESS_OR_EQUAL] = ir_build_binary(
      ir, IR_OR, conditions[CONDITION_LESS], conditions[CONDITION_EQUAL]);
}

void set_result_flags(struct machine *machine, ir_id result, ir_id carry,
                      ir_id overflow) {
  ir_id zero = ir_build_immediate(machine->ir, IR_EQUAL, result, 0);
  set_flags(machine, carry, zero, test_sign(machine, result), overflow);
}

ir_id lift_sum(struct machine *machine, enum ir_opcode opcode, ir_id left,
               ir_id right, ir_id carry) {
  struct ir_function *ir = machine->ir;
  bool is_addition = opcode == IR_ADD;
  ir_id zero = build_zero(machine);
  ir_id carry_value =
      ir_build_select(ir, carry, ir_build_immediate(ir, IR_ADD, zero, 1), zero);
  ir_id result = truncate_result(
      machine,
      ir_build_binary(ir, opcode, ir_build_binary(ir, opcode, left, right),
                      carry_value));
  ir_id smaller = is_addition ? result : left;
  ir_id larger = is_addition ? left : right;
  ir_id is_below = ir_build_binary(ir, IR_LESS_UNSIGNED, smaller, larger);
  ir_id is_equal = ir_build_binary(ir, IR_EQUAL, smaller, larger);
  ir_id carry_out = ir_build_binary(
      ir, IR_OR, is_below, ir_build_binary(ir, IR_AND, is_equal, carry));
  ir_id sign_change = ir_build_binary(ir, IR_XOR, left, result);
  ir_id sign_difference =
      ir_build_binary(ir, IR_XOR, right, is_addition ? result : left);
  set_result_flags(machine, result, carry_out,
                   test_sign(machine, ir_build_binary(ir, IR_AND, sign_change,
                                                      sign_difference)));
  if (is_addition || !ir_equals(ir, carry, 0))
    return result;

  // The conditions after a plain subtraction compare its operands.
  ir_id *conditions = machine->state.conditions;
  ir_id signed_left = extend_operand(machine, left);
  ir_id signed_right = extend_operand(machine, right);
  conditions[CONDITION_EQUAL] = is_equal;
  conditions[CONDITION_BELOW_OR_EQUAL] =
      ir_build_not(ir, ir_build_binary(ir, IR_LESS_UNSIGNED, right, left));
  conditions[CONDITION_LESS] =
      ir_build_binary(ir, IR_LESS_SIGNED, signed_left, signed_right);
  conditions[CONDITION_LESS_OR_EQUAL] = ir_build_not(
      ir, ir_build_binary(ir, IR_LESS_SIGNED, signed_right, signed_left));
  return result;
}

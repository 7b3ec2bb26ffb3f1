// Constant folding, known-bits analysis and algebraic simplification, applied
// to each value as it is built. Floating-point operations are only ever folded,
// never rewritten.
#include "math/ir.h"

struct known_bits {
  uint64_t possible_ones;
  uint64_t known_ones;
};

static uint64_t get_trailing_zero_mask(uint64_t value) {
  return (value & -value) - 1;
}

// Sets every bit below the highest set bit of `value`.
static uint64_t fill_lower_bits(uint64_t value) {
  return value ? UINT64_MAX >> __builtin_clzll(value) : 0;
}

// A bit of a sum is known if the bits of both operands and the carry are.
static struct known_bits add_known_bits(const struct ir_value *left,
                                        const struct ir_value *right) {
  uint64_t largest = left->possible_ones + right->possible_ones;
  uint64_t smallest = left->known_ones + right->known_ones;
  uint64_t unknown = (left->possible_ones ^ left->known_ones) |
                     (right->possible_ones ^ right->known_ones) |
                     (largest ^ smallest);
  return (struct known_bits){smallest | unknown, smallest & ~unknown};
}

static struct known_bits compute_known_bits(const struct ir_function *ir,
                                            const struct ir_value *value) {
  const struct ir_value *a = &ir->values[value->operands[0]],
                        *b = &ir->values[value->operands[1]],
                        *c = &ir->values[value->operands[2]];
  uint64_t product;
  switch (value->opcode) {
  case IR_LOAD:
    return (struct known_bits){ir_get_mask(8 * value->modifier), 0};
  case IR_SELECT:
    return (struct known_bits){b->possible_ones | c->possible_ones,
                               b->known_ones & c->known_ones};
  case IR_ADD:
    return add_known_bits(a, b);
  case IR_SUBTRACT:
    return (struct known_bits){
        ~get_trailing_zero_mask(a->possible_ones | b->possible_ones), 0};
  case IR_MULTIPLY:
    if (__builtin_mul_overflow(a->possible_ones, b->possible_ones, &product))
      product = UINT64_MAX;
    return (struct known_bits){
        fill_lower_bits(product) &
            ~get_trailing_zero_mask(a->possible_ones * b->possible_ones),
        0};
  case IR_XOR:
    return (struct known_bits){(a->possible_ones | b->possible_ones) &
                                   ~(a->known_ones & b->known_ones),
                               (a->known_ones & ~b->possible_ones) |
                                   (b->known_ones & ~a->possible_ones)};
  case IR_EQUAL:
    return (struct known_bits){!((a->known_ones & ~b->possible_ones) |
                                 (b->known_ones & ~a->possible_ones)),
                               0};
  case IR_LESS_SIGNED:
    if ((a->possible_ones | b->possible_ones) >> (a->bits - 1))
      break;
    [[fallthrough]];
  case IR_LESS_UNSIGNED:
    return (struct known_bits){a->known_ones < b->possible_ones,
                               a->possible_ones < b->known_ones};
  case IR_COUNT_LEADING_ZEROS:
    return (struct known_bits){127, 0};
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_UNSIGNED:
  case IR_SHIFT_RIGHT_SIGNED:
    if (b->opcode != IR_CONSTANT)
      break;
    [[fallthrough]];
  case IR_LOW:
  case IR_HIGH:
  case IR_PACK:
  case IR_AND:
  case IR_OR: // These are monotonic in each bit.
    return (struct known_bits){
        ir_evaluate(ir, value,
                    (uint64_t[3]){a->possible_ones, b->possible_ones}),
        ir_evaluate(ir, value, (uint64_t[3]){a->known_ones, b->known_ones})};
  default:
    break;
  }
  return (struct known_bits){UINT64_MAX, 0};
}

static bool is_select_of_constants(const struct ir_function *ir,
                                   const struct ir_value *value) {
  return value->opcode == IR_SELECT && ir_is_constant(ir, value->operands[1]) &&
         ir_is_constant(ir, value->operands[2]);
}

// Returns true for the all-ones or all-zeros result of a vector comparison.
static bool is_condition_mask(const struct ir_function *ir,
                              const struct ir_value *value) {
  return is_select_of_constants(ir, value) &&
         (ir_equals(ir, value->operands[1], 0) ||
          ir_equals(ir, value->operands[2], 0)) &&
         value->possible_ones == ir_get_mask(value->bits);
}

// The simplify functions return a value equal to the described one, or zero.
// They copy their operands, because building reallocates ir->values.

static ir_id simplify_with_constant(struct ir_function *ir,
                                    enum ir_opcode opcode, ir_id left_id,
                                    uint64_t constant) {
  const struct ir_value left = ir->values[left_id];
  const ir_id *inner = left.operands;
  if (is_select_of_constants(ir, &left)) {
    ir_id if_true = ir_build_immediate(ir, opcode, inner[1], constant);
    return ir_build_select(ir, inner[0], if_true,
                           ir_build_immediate(ir, opcode, inner[2], constant));
  }
  bool is_associative = opcode == IR_ADD || opcode == IR_AND ||
                        opcode == IR_OR || opcode == IR_XOR;
  if (is_associative && left.opcode == opcode && ir_is_constant(ir, inner[1]))
    return ir_build_binary(ir, opcode, inner[0],
                           ir_build_immediate(ir, opcode, inner[1], constant));
  switch (opcode) {
  case IR_SUBTRACT:
    return ir_build_immediate(ir, IR_ADD, left_id, -constant);
  case IR_MULTIPLY:
    return constant == 1 ? left_id : 0;
  case IR_AND:
    if (!(left.possible_ones & ~constant))
      return left_id;
    // Reads back a partial register.
    for (size_t i = 0; left.opcode == IR_OR && i < 2; i++)
      if (!(ir->values[inner[i]].possible_ones & constant))
        return ir_build_immediate(ir, IR_AND, inner[!i], constant);
    return 0;
  case IR_SHIFT_LEFT:
  case IR_SHIFT_RIGHT_UNSIGNED:
    if (left.bits == 64 && constant >= 32) {
      bool is_left = opcode == IR_SHIFT_LEFT;
      ir_id halves[2];
      halves[!is_left] = ir_build_constant(ir, 32, 0);
      halves[is_left] = ir_build_immediate(
          ir, opcode, ir_build_half(ir, left_id, !is_left), constant - 32);
      return ir_build_binary(ir, IR_PACK, halves[0], halves[1]);
    }
    [[fallthrough]];
  case IR_SHIFT_RIGHT_SIGNED:
  case IR_ADD:
  case IR_OR:
  case IR_XOR:
    return constant == 0 ? left_id : 0;
  default:
    return 0;
  }
}

static ir_id simplify_binary(struct ir_function *ir, enum ir_opcode opcode,
                             ir_id left, ir_id right) {
  if (ir_is_constant(ir, right))
    return simplify_with_constant(ir, opcode, left,
                                  ir->values[right].immediate);
  if (left == right) {
    if (opcode == IR_AND || opcode == IR_OR)
      return left;
    if (opcode == IR_XOR || opcode == IR_SUBTRACT)
      return ir_build_constant(ir, ir_get_bits(ir, left), 0);
    if (opcode >= IR_EQUAL && opcode <= IR_LESS_SIGNED)
      return ir_build_constant(ir, 1, opcode == IR_EQUAL);
  }
  const ir_id ids[2] = {left, right};
  for (size_t i = 0; i < 2; i++) {
    const struct ir_value operand = ir->values[ids[i]];
    const ir_id *inner = operand.operands;
    // Moves a constant outwards, where it becomes a load's displacement.
    if (opcode == IR_ADD && operand.bits == 64 && operand.opcode == IR_ADD &&
        ir_is_constant(ir, inner[1]))
      return ir_build_binary(
          ir, IR_ADD, ir_build_binary(ir, IR_ADD, inner[0], ids[!i]), inner[1]);
    if (opcode == IR_AND && is_condition_mask(ir, &operand)) {
      ir_id if_true = ir_build_binary(ir, IR_AND, ids[!i], inner[1]);
      return ir_build_select(ir, inner[0], if_true,
                             ir_build_binary(ir, IR_AND, ids[!i], inner[2]));
    }
  }
  return 0;
}

static ir_id simplify_select(struct ir_function *ir, ir_id condition,
                             ir_id if_true, ir_id if_false) {
  const struct ir_value test = ir->values[condition];
  if (test.opcode == IR_CONSTANT || if_true == if_false)
    return test.immediate ? if_true : if_false;
  if (test.opcode == IR_XOR && ir_equals(ir, test.operands[1], 1))
    return ir_build_select(ir, test.operands[0], if_false, if_true);
  if (ir_get_bits(ir, if_true) != 1)
    return 0;
  ir_id true_term = ir_build_binary(ir, IR_AND, condition, if_true);
  return ir_build_binary(
      ir, IR_OR, true_term,
      ir_build_binary(ir, IR_AND, ir_build_not(ir, condition), if_false));
}

static ir_id simplify_value(struct ir_function *ir,
                            const struct ir_value *value) {
  const ir_id *operands = value->operands;
  if (value->opcode == IR_SELECT)
    return simplify_select(ir, operands[0], operands[1], operands[2]);
  if (value->opcode == IR_PACK) {
    // Recombines the halves of one value.
    const struct ir_value *low = &ir->values[operands[0]];
    return low->opcode == IR_LOW &&
                   ir->values[low->operands[0]].halves[1] == operands[1]
               ? low->operands[0]
               : 0;
  }
  if (value->opcode >= IR_ADD && value->opcode <= IR_SHIFT_RIGHT_SIGNED)
    return simplify_binary(ir, value->opcode, operands[0], operands[1]);
  return 0;
}

ir_id ir_build(struct ir_function *ir, struct ir_value value) {
  uint64_t constants[3];
  bool is_constant = value.opcode > IR_LOAD;
  for (size_t i = 0; i < 3; i++) {
    const struct ir_value *operand = &ir->values[value.operands[i]];
    constants[i] = operand->immediate;
    is_constant &= operand->opcode == IR_CONSTANT;
    value.is_unknown |= operand->is_unknown;
  }
  if (is_constant)
    return ir_build_constant(ir, value.bits,
                             ir_evaluate(ir, &value, constants));
  ir_id first = value.operands[0];
  if (value.opcode >= IR_ADD && value.opcode <= IR_EQUAL &&
      ir_is_constant(ir, first)) {
    value.operands[0] = value.operands[1];
    value.operands[1] = first;
  }
  struct known_bits known = compute_known_bits(ir, &value);
  value.possible_ones = known.possible_ones & ir_get_mask(value.bits);
  value.known_ones = known.known_ones & ir_get_mask(value.bits);
  if (value.possible_ones == value.known_ones)
    return ir_build_constant(ir, value.bits, value.known_ones);
  ir_id simplified = simplify_value(ir, &value);
  return simplified ? simplified : ir_intern_value(ir, value);
}

ir_id ir_build_constant(struct ir_function *ir, unsigned bits, uint64_t value) {
  value &= ir_get_mask(bits);
  return ir_intern_value(ir, (struct ir_value){.opcode = IR_CONSTANT,
                                               .bits = bits,
                                               .immediate = value,
                                               .possible_ones = value,
                                               .known_ones = value});
}

ir_id ir_build_unknown(struct ir_function *ir, unsigned bits) {
  // The immediate keeps two unknown values from comparing equal.
  return ir_build(ir, (struct ir_value){.opcode = IR_UNKNOWN,
                                        .bits = bits,
                                        .immediate = ir->value_count,
                                        .is_unknown = true});
}

ir_id ir_build_unary(struct ir_function *ir, enum ir_opcode opcode,
                     unsigned bits, ir_id operand) {
  return ir_build(
      ir,
      (struct ir_value){.opcode = opcode, .bits = bits, .operands = {operand}});
}

ir_id ir_build_binary(struct ir_function *ir, enum ir_opcode opcode, ir_id left,
                      ir_id right) {
  unsigned bits = opcode == IR_PACK ? 64 : ir_get_bits(ir, left);
  if (opcode >= IR_EQUAL && opcode <= IR_LESS_SIGNED)
    bits = 1;
  return ir_build(ir, (struct ir_value){.opcode = opcode,
                                        .bits = bits,
                                        .operands = {left, right}});
}

ir_id ir_build_immediate(struct ir_function *ir, enum ir_opcode opcode,
                         ir_id left, uint64_t right) {
  bool is_shift = opcode >= IR_SHIFT_LEFT && opcode <= IR_SHIFT_RIGHT_SIGNED;
  return ir_build_binary(
      ir, opcode, left,
      ir_build_constant(ir, is_shift ? 32 : ir_get_bits(ir, left), right));
}

ir_id ir_build_not(struct ir_function *ir, ir_id operand) {
  return ir_build_immediate(ir, IR_XOR, operand, UINT64_MAX);
}

ir_id ir_build_select(struct ir_function *ir, ir_id condition, ir_id if_true,
                      ir_id if_false) {
  return ir_build(
      ir, (struct ir_value){.opcode = IR_SELECT,
                            .bits = ir_get_bits(ir, if_true),
                            .operands = {condition, if_true, if_false}});
}

ir_id ir_build_float_compare(struct ir_function *ir, unsigned relations,
                             ir_id left, ir_id right) {
  if (relations == 0 || relations == IR_ANY_RELATION)
    return ir_build_constant(ir, 1, relations != 0);
  return ir_build(ir, (struct ir_value){.opcode = IR_FLOAT_COMPARE,
                                        .bits = 1,
                                        .modifier = relations,
                                        .operands = {left, right}});
}

// Returns true if the halves of `id` exist, or can be computed separately.
static bool is_separable(const struct ir_function *ir, ir_id id) {
  return ir->values[id].opcode == IR_PACK || ir_is_complete_phi(ir, id);
}

// A `float` or an `int` occupies half of a 64-bit location. Splitting phis and
// bitwise operations lets the other half become dead code.
static ir_id build_half_in_block(struct ir_function *ir, ir_id id,
                                 unsigned index) {
  const struct ir_value value = ir->values[id];
  const ir_id *operands = value.operands;
  if (value.opcode == IR_PACK)
    return operands[index];
  if (ir_is_complete_phi(ir, id)) {
    ir_id phi = ir_add_phi(ir, value.block, 32);
    FOR_EACH_PHI_INPUT (input_index, ir, id) {
      struct ir_phi_input input = ir->phi_inputs[input_index];
      ir_add_phi_input(ir, phi, input.predecessor,
                       ir_build_half(ir, input.source, index));
    }
    return ir_complete_phi(ir, phi);
  }
  bool is_halfwise = (value.opcode >= IR_AND && value.opcode <= IR_XOR) ||
                     (value.opcode == IR_ADD && index == 0);
  if (is_halfwise &&
      (is_separable(ir, operands[0]) || is_separable(ir, operands[1]))) {
    ir_id left = ir_build_half(ir, operands[0], index);
    return ir_build_binary(ir, value.opcode, left,
                           ir_build_half(ir, operands[1], index));
  }
  return ir_build_unary(ir, index ? IR_HIGH : IR_LOW, 32, id);
}

ir_id ir_build_half(struct ir_function *ir, ir_id operand, unsigned index) {
  if (!ir->values[operand].halves[index]) {
    // In the operand's block, the half dominates every use of the operand.
    ir_block_id current_block = ir->current_block;
    ir->current_block = ir->values[operand].block;
    ir_id half = build_half_in_block(ir, operand, index);
    ir->values[operand].halves[index] = half;
    ir->current_block = current_block;
  }
  return ir->values[operand].halves[index];
}

ir_id ir_build_resize(struct ir_function *ir, ir_id operand, unsigned bits) {
  if (ir_get_bits(ir, operand) == bits)
    return operand;
  if (bits == 32)
    return ir_build_half(ir, operand, 0);
  return ir_build_binary(ir, IR_PACK, operand, ir_build_constant(ir, 32, 0));
}

#include "math/extended_float.h"

enum { DOUBLE_BIAS = 1023, MAX_EXPONENT = 16382 };

// The exponent of zero, less than any other by more than a significand's width.
enum { ZERO_EXPONENT = -4 * MAX_EXPONENT };

// A 128-bit significand.
struct wide_integer {
  ir_id high;
  ir_id low;
};

static ir_id test_zero(struct ir_function *ir, ir_id value) {
  return ir_build_immediate(ir, IR_EQUAL, value, 0);
}

static ir_id convert_condition(struct ir_function *ir, ir_id condition,
                               unsigned bits) {
  ir_id one = ir_build_constant(ir, bits, 1);
  return ir_build_select(ir, condition, one, ir_build_constant(ir, bits, 0));
}

// Returns 1 in 64 bits if `value` is not zero, and otherwise 0.
static ir_id get_sticky_bit(struct ir_function *ir, ir_id value) {
  return convert_condition(ir, ir_build_not(ir, test_zero(ir, value)), 64);
}

static ir_id complement_count(struct ir_function *ir, ir_id count) {
  return ir_build_binary(ir, IR_SUBTRACT, ir_build_constant(ir, 32, 64), count);
}

// Returns the high half of `value` << `count`, for a count up to 64.
static ir_id shift_into_high(struct ir_function *ir, struct wide_integer value,
                             ir_id count) {
  ir_id high = ir_build_binary(ir, IR_SHIFT_LEFT, value.high, count);
  return ir_build_binary(ir, IR_OR, high,
                         ir_build_binary(ir, IR_SHIFT_RIGHT_UNSIGNED, value.low,
                                         complement_count(ir, count)));
}

// Returns 1 in 64 bits if `kept` must be incremented to round to nearest even,
// given the `discarded` bits, aligned to the left.
static ir_id get_rounding_increment(struct ir_function *ir, ir_id kept,
                                    ir_id discarded) {
  ir_id tie_breaker = ir_build_binary(ir, IR_OR, discarded,
                                      ir_build_immediate(ir, IR_AND, kept, 1));
  ir_id half = ir_build_constant(ir, 64, (uint64_t)1 << 63);
  return convert_condition(
      ir, ir_build_binary(ir, IR_LESS_UNSIGNED, half, tie_breaker), 64);
}

// Rounds `value` * 2^(exponent - 127). If value.high is zero, value.low is
// zero or has one of its two highest bits set and no others.
static struct extended_float round_to_extended(struct machine *machine,
                                               struct wide_integer value,
                                               ir_id exponent,
                                               ir_id is_negative) {
  struct ir_function *ir = machine->ir;
  ir_id count = ir_build_unary(ir, IR_COUNT_LEADING_ZEROS, 32, value.high);
  ir_id high = shift_into_high(ir, value, count);
  ir_id low = ir_build_binary(ir, IR_SHIFT_LEFT, value.low, count);
  ir_id is_zero = test_zero(ir, high);
  ir_id is_normal = ir_build_immediate(ir, IR_LESS_SIGNED, high, 0);
  ir_id rounded =
      ir_build_binary(ir, IR_ADD, high, get_rounding_increment(ir, high, low));
  ir_id has_carry = ir_build_binary(ir, IR_LESS_UNSIGNED, rounded, high);
  exponent = ir_build_binary(ir, IR_SUBTRACT, exponent, count);
  exponent = ir_build_binary(ir, IR_ADD, exponent,
                             convert_condition(ir, has_carry, 32));
  ir_id is_in_range = ir_build_immediate(
      ir, IR_LESS_UNSIGNED,
      ir_build_immediate(ir, IR_ADD, exponent, MAX_EXPONENT), 2 * MAX_EXPONENT);
  assume_condition(
      machine,
      ir_build_binary(ir, IR_OR, is_zero,
                      ir_build_binary(ir, IR_AND, is_normal, is_in_range)),
      "has a result that cannot be normalised");
  ir_id significand = ir_build_select(
      ir, has_carry, ir_build_constant(ir, 64, (uint64_t)1 << 63), rounded);
  return (struct extended_float){
      significand,
      ir_build_select(ir, is_zero, ir_build_constant(ir, 32, ZERO_EXPONENT),
                      exponent),
      is_negative};
}

static struct extended_float select_extended(struct ir_function *ir,
                                             ir_id condition,
                                             struct extended_float a,
                                             struct extended_float b) {
  a.significand = ir_build_select(ir, condition, a.significand, b.significand);
  a.exponent = ir_build_select(ir, condition, a.exponent, b.exponent);
  a.is_negative = ir_build_select(ir, condition, a.is_negative, b.is_negative);
  return a;
}

// Returns `significand` * 2^(64 - count), with any lost bits in the lowest bit.
static struct wide_integer align_significand(struct ir_function *ir,
                                             ir_id significand, ir_id count) {
  ir_id high = ir_build_binary(ir, IR_SHIFT_RIGHT_UNSIGNED, significand, count);
  ir_id near_low = ir_build_binary(ir, IR_SHIFT_LEFT, significand,
                                   complement_count(ir, count));
  ir_id excess = ir_build_immediate(ir, IR_SUBTRACT, count, 64);
  ir_id far_low =
      ir_build_binary(ir, IR_SHIFT_RIGHT_UNSIGNED, significand, excess);
  ir_id lost =
      ir_build_binary(ir, IR_XOR, significand,
                      ir_build_binary(ir, IR_SHIFT_LEFT, far_low, excess));
  far_low = ir_build_binary(ir, IR_OR, far_low, get_sticky_bit(ir, lost));
  ir_id is_near = ir_build_immediate(ir, IR_LESS_UNSIGNED, count, 64);
  return (struct wide_integer){high,
                               ir_build_select(ir, is_near, near_low, far_low)};
}

struct extended_float add_extended(struct machine *machine,
                                   struct extended_float a,
                                   struct extended_float b) {
  struct ir_function *ir = machine->ir;
  ir_id has_same_exponent =
      ir_build_binary(ir, IR_EQUAL, a.exponent, b.exponent);
  ir_id has_less_exponent =
      ir_build_binary(ir, IR_LESS_SIGNED, a.exponent, b.exponent);
  ir_id is_less = ir_build_select(
      ir, has_same_exponent,
      ir_build_binary(ir, IR_LESS_UNSIGNED, a.significand, b.significand),
      has_less_exponent);
  struct extended_float large = select_extended(ir, is_less, b, a);
  struct extended_float small = select_extended(ir, is_less, a, b);
  // Both are shifted right by one more bit, which leaves room for a carry.
  ir_id exponent = ir_build_immediate(ir, IR_ADD, large.exponent, 1);
  struct wide_integer x =
      align_significand(ir, large.significand, ir_build_constant(ir, 32, 1));
  struct wide_integer y = align_significand(
      ir, small.significand,
      ir_build_binary(ir, IR_SUBTRACT, exponent, small.exponent));

  struct wide_integer results[2];
  for (size_t i = 0; i < 2; i++) {
    enum ir_opcode opcode = i ? IR_SUBTRACT : IR_ADD;
    ir_id low = ir_build_binary(ir, opcode, x.low, y.low);
    ir_id carry = convert_condition(
        ir, ir_build_binary(ir, IR_LESS_UNSIGNED, i ? x.low : low, y.low), 64);
    ir_id high = ir_build_binary(ir, opcode, x.high, y.high);
    results[i] =
        (struct wide_integer){ir_build_binary(ir, opcode, high, carry), low};
  }
  ir_id subtracts = ir_build_binary(ir, IR_XOR, a.is_negative, b.is_negative);
  struct wide_integer sum;
  sum.high = ir_build_select(ir, subtracts, results[1].high, results[0].high);
  sum.low = ir_build_select(ir, subtracts, results[1].low, results[0].low);
  // An exact cancellation gives +0.
  ir_id cancels = ir_build_binary(
      ir, IR_AND, subtracts,
      test_zero(ir, ir_build_binary(ir, IR_OR, sum.high, sum.low)));
  return round_to_extended(machine, sum, exponent,
                           ir_build_binary(ir, IR_AND, large.is_negative,
                                           ir_build_not(ir, cancels)));
}

static struct wide_integer multiply_wide(struct ir_function *ir, ir_id a,
                                         ir_id b) {
  ir_id high = ir_build_binary(ir, IR_MULTIPLY_HIGH_UNSIGNED, a, b);
  return (struct wide_integer){high, ir_build_binary(ir, IR_MULTIPLY, a, b)};
}

struct extended_float multiply_extended(struct machine *machine,
                                        struct extended_float a,
                                        struct extended_float b) {
  struct ir_function *ir = machine->ir;
  struct wide_integer product = multiply_wide(ir, a.significand, b.significand);
  ir_id exponent = ir_build_immediate(
      ir, IR_ADD, ir_build_binary(ir, IR_ADD, a.exponent, b.exponent), 1);
  return round_to_extended(
      machine, product, exponent,
      ir_build_binary(ir, IR_XOR, a.is_negative, b.is_negative));
}

// One step of long division: returns the next `bits` bits of the quotient of
// `*remainder`, which is less than `divisor`, and updates it. `reciprocal`
// is a `double` slightly below 1 / (divisor / 2), so that the estimate is exact
// or too small by one.
static ir_id divide_step(struct ir_function *ir, ir_id *remainder,
                         ir_id divisor, ir_id reciprocal, unsigned bits) {
  ir_id dividend = ir_build_unary(
      ir, IR_INTEGER_TO_FLOAT, 64,
      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, *remainder, 1));
  ir_id scale =
      ir_build_immediate(ir, IR_ADD, reciprocal, (uint64_t)bits << 52);
  ir_id digit =
      ir_build_unary(ir, IR_FLOAT_TO_INTEGER, 64,
                     ir_build_binary(ir, IR_FLOAT_MULTIPLY, dividend, scale));
  struct wide_integer product = multiply_wide(ir, digit, divisor);
  ir_id low = ir_build_immediate(ir, IR_SHIFT_LEFT, *remainder, bits);
  ir_id high =
      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, *remainder, 64 - bits);
  ir_id borrow = convert_condition(
      ir, ir_build_binary(ir, IR_LESS_UNSIGNED, low, product.low), 64);
  low = ir_build_binary(ir, IR_SUBTRACT, low, product.low);
  ir_id fits = ir_build_binary(
      ir, IR_EQUAL, high, ir_build_binary(ir, IR_ADD, product.high, borrow));
  ir_id is_exact = ir_build_binary(
      ir, IR_AND, fits, ir_build_binary(ir, IR_LESS_UNSIGNED, low, divisor));
  *remainder = ir_build_select(ir, is_exact, low,
                               ir_build_binary(ir, IR_SUBTRACT, low, divisor));
  return ir_build_select(ir, is_exact, digit,
                         ir_build_immediate(ir, IR_ADD, digit, 1));
}

struct extended_float divide_extended(struct machine *machine,
                                      struct extended_float a,
                                      struct extended_float b) {
  constexpr uint64_t BELOW_ONE = 0x3fef'ffff'ffff'ffe0; // 1 - 2^-48
  constexpr unsigned DIGIT_BITS = 33;
  struct ir_function *ir = machine->ir;
  ir_id divisor = b.significand;
  assume_condition(machine, ir_build_not(ir, test_zero(ir, divisor)),
                   "divides by zero");
  ir_id half_divisor = ir_build_unary(
      ir, IR_INTEGER_TO_FLOAT, 64,
      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, divisor, 1));
  ir_id reciprocal = ir_build_binary(
      ir, IR_FLOAT_DIVIDE, ir_build_constant(ir, 64, BELOW_ONE), half_divisor);
  // The quotient has one integer bit, two digits and a sticky bit.
  ir_id is_less = ir_build_binary(ir, IR_LESS_UNSIGNED, a.significand, divisor);
  ir_id remainder =
      ir_build_select(ir, is_less, a.significand,
                      ir_build_binary(ir, IR_SUBTRACT, a.significand, divisor));
  ir_id first = divide_step(ir, &remainder, divisor, reciprocal, DIGIT_BITS);
  ir_id second = divide_step(ir, &remainder, divisor, reciprocal, DIGIT_BITS);
  struct wide_integer quotient;
  quotient.high = ir_build_immediate(
      ir, IR_SHIFT_LEFT, convert_condition(ir, ir_build_not(ir, is_less), 64),
      63);
  quotient.high = ir_build_binary(
      ir, IR_OR, quotient.high,
      ir_build_immediate(ir, IR_SHIFT_LEFT, first, 63 - DIGIT_BITS));
  quotient.high =
      ir_build_binary(ir, IR_OR, quotient.high,
                      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, second,
                                         2 * DIGIT_BITS - 63));
  quotient.low =
      ir_build_immediate(ir, IR_SHIFT_LEFT, second, 127 - 2 * DIGIT_BITS);
  quotient.low =
      ir_build_binary(ir, IR_OR, quotient.low, get_sticky_bit(ir, remainder));
  ir_id exponent = ir_build_binary(ir, IR_SUBTRACT, a.exponent, b.exponent);
  return round_to_extended(
      machine, quotient, exponent,
      ir_build_binary(ir, IR_XOR, a.is_negative, b.is_negative));
}

struct extended_float convert_from_double(struct machine *machine,
                                          ir_id value) {
  struct ir_function *ir = machine->ir;
  ir_id is_zero =
      test_zero(ir, ir_build_immediate(ir, IR_SHIFT_LEFT, value, 1));
  ir_id biased =
      ir_build_immediate(ir, IR_AND,
                         ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED,
                                            ir_build_half(ir, value, 1), 20),
                         2 * DOUBLE_BIAS + 1);
  ir_id is_normal = ir_build_immediate(
      ir, IR_LESS_UNSIGNED, ir_build_immediate(ir, IR_SUBTRACT, biased, 1),
      2 * DOUBLE_BIAS);
  assume_condition(machine, ir_build_binary(ir, IR_OR, is_zero, is_normal),
                   "has an operand that is not a normal number");
  struct extended_float zero, normal;
  zero.significand = ir_build_constant(ir, 64, 0);
  zero.exponent = ir_build_constant(ir, 32, ZERO_EXPONENT);
  normal.significand = ir_build_immediate(
      ir, IR_OR, ir_build_immediate(ir, IR_SHIFT_LEFT, value, 11),
      (uint64_t)1 << 63);
  normal.exponent = ir_build_immediate(ir, IR_SUBTRACT, biased, DOUBLE_BIAS);
  zero.is_negative = normal.is_negative =
      ir_build_immediate(ir, IR_LESS_SIGNED, value, 0);
  return select_extended(ir, is_zero, zero, normal);
}

ir_id convert_to_double(struct machine *machine, struct extended_float value) {
  struct ir_function *ir = machine->ir;
  ir_id is_zero = test_zero(ir, value.significand);
  // Adding the significand's leading bit completes the biased exponent.
  ir_id biased =
      ir_build_immediate(ir, IR_ADD, value.exponent, DOUBLE_BIAS - 1);
  assume_condition(machine,
                   ir_build_binary(ir, IR_OR, is_zero,
                                   ir_build_immediate(ir, IR_LESS_UNSIGNED,
                                                      biased, 2 * DOUBLE_BIAS)),
                   "has a result that is not a normal number");
  ir_id kept =
      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, value.significand, 11);
  ir_id discarded =
      ir_build_immediate(ir, IR_SHIFT_LEFT, value.significand, 53);
  ir_id magnitude = ir_build_binary(
      ir, IR_ADD, kept, get_rounding_increment(ir, kept, discarded));
  magnitude =
      ir_build_binary(ir, IR_ADD, magnitude,
                      ir_build_immediate(ir, IR_SHIFT_LEFT,
                                         ir_build_resize(ir, biased, 64), 52));
  magnitude = ir_build_select(ir, is_zero, value.significand, magnitude);
  return ir_build_binary(
      ir, IR_OR, magnitude,
      ir_build_immediate(ir, IR_SHIFT_LEFT,
                         convert_condition(ir, value.is_negative, 64), 63));
}

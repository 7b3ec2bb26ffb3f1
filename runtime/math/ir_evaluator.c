// The semantics of each opcode, for constant folding and for the interpreter
// that compares a translated function with the host's.
#include "math/ir.h"

#include "support/host_memory.h"

#include <immintrin.h>

enum { MAX_INTERPRETED_BLOCKS = 100000 };

static double decode_float(uint64_t pattern, unsigned bits) {
  union {
    uint64_t pattern;
    double as_double;
    float as_float;
  } number = {pattern};
  return bits == 64 ? number.as_double : number.as_float;
}

static uint64_t encode_float(double value, unsigned bits) {
  union {
    uint64_t pattern;
    double as_double;
    float as_float;
  } number = {};
  if (bits == 64)
    number.as_double = value;
  else
    number.as_float = (float)value;
  return number.pattern & ir_get_mask(bits);
}

// The runtime does not link libm. A host whose libm executes these
// instructions supports them.
[[gnu::target("fma")]] static double evaluate_fma(double a, double b, double c,
                                                  unsigned bits) {
  if (bits == 64)
    return _mm_fmadd_sd(_mm_set_sd(a), _mm_set_sd(b), _mm_set_sd(c))[0];
  return _mm_fmadd_ss(_mm_set_ss((float)a), _mm_set_ss((float)b),
                      _mm_set_ss((float)c))[0];
}

static double round_to_integral(double value, enum ir_rounding rounding) {
  if (!(__builtin_fabs(value) < 0x1p52))
    return value;
  double nearest = (double)_mm_cvtsd_si64(_mm_set_sd(value));
  if (rounding == IR_TOWARD_ZERO)
    nearest = (double)(int64_t)value;
  nearest += (rounding == IR_UPWARD && nearest < value) -
             (rounding == IR_DOWNWARD && nearest > value);
  return __builtin_copysign(nearest, value);
}

// Rounding a `double` sum, product, quotient or square root of `float` operands
// to `float` gives the correctly rounded result.
static double evaluate_arithmetic(const struct ir_value *value, double a,
                                  double b, double c) {
  switch (value->opcode) {
  case IR_FLOAT_ADD:
    return a + b;
  case IR_FLOAT_SUBTRACT:
    return a - b;
  case IR_FLOAT_MULTIPLY:
    return a * b;
  case IR_FLOAT_DIVIDE:
    return a / b;
  case IR_FLOAT_SQRT:
    return _mm_sqrt_pd(_mm_set_sd(a))[0];
  case IR_FLOAT_FMA:
    return evaluate_fma(value->modifier & IR_NEGATE_PRODUCT ? -a : a, b,
                        value->modifier & IR_NEGATE_ADDEND ? -c : c,
                        value->bits);
  case IR_FLOAT_ROUND:
    return round_to_integral(a, value->modifier);
  default:
    return a;
  }
}

static uint64_t evaluate_float(const struct ir_value *value, unsigned bits,
                               const uint64_t operands[3]) {
  for (size_t i = 0; i < 3 && value->opcode != IR_FLOAT_CONVERT; i++)
    if (value->operands[i] && ir_is_nan(operands[i], bits))
      return operands[i] | (uint64_t)1 << (bits == 64 ? 51 : 22);
  return encode_float(evaluate_arithmetic(value,
                                          decode_float(operands[0], bits),
                                          decode_float(operands[1], bits),
                                          decode_float(operands[2], bits)),
                      value->bits);
}

static enum ir_relation compare_floats(double left, double right) {
  return left < right    ? IR_IS_LESS
         : left == right ? IR_IS_EQUAL
         : left > right  ? IR_IS_GREATER
                         : IR_IS_UNORDERED;
}

static uint64_t convert_to_integer(double value, unsigned bits) {
  uint64_t minimum = (uint64_t)1 << (bits - 1);
  if (__builtin_fabs(value) < (double)minimum)
    return (uint64_t)(int64_t)value;
  return value > 0 ? minimum - 1 : minimum;
}

static uint64_t evaluate_unmasked(const struct ir_function *ir,
                                  const struct ir_value *value,
                                  const uint64_t operands[3]) {
  unsigned bits = ir_get_bits(ir, value->operands[0]);
  uint64_t a = operands[0], b = operands[1], loaded = 0;
  int64_t signed_a = ir_sign_extend(a, bits),
          signed_b = ir_sign_extend(b, bits);
  switch (value->opcode) {
  case IR_LOAD:
    a = (a + value->immediate) &
        (ir_get_period(ir->tables[value->table_index]) - 1);
    if (a <= ir->tables[value->table_index].bytes - value->modifier)
      read_unchecked(&loaded,
                     (uintptr_t)ir->tables[value->table_index].data + a,
                     value->modifier);
    return loaded;
  case IR_LOW:
    return a;
  case IR_HIGH:
    return a >> 32;
  case IR_PACK:
    return a | b << 32;
  case IR_SELECT:
    return a ? b : operands[2];
  case IR_ADD:
    return a + b;
  case IR_MULTIPLY:
    return a * b;
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return (uint64_t)((unsigned __int128)a * b >> bits);
  case IR_MULTIPLY_HIGH_SIGNED:
    return (uint64_t)((__int128)signed_a * signed_b >> bits);
  case IR_AND:
    return a & b;
  case IR_OR:
    return a | b;
  case IR_XOR:
    return a ^ b;
  case IR_EQUAL:
    return a == b;
  case IR_LESS_UNSIGNED:
    return a < b;
  case IR_LESS_SIGNED:
    return signed_a < signed_b;
  case IR_SUBTRACT:
    return a - b;
  case IR_DIVIDE_UNSIGNED:
    return b ? a / b : 0;
  case IR_SHIFT_LEFT:
    return b < bits ? a << b : 0;
  case IR_SHIFT_RIGHT_UNSIGNED:
    return b < bits ? a >> b : 0;
  case IR_SHIFT_RIGHT_SIGNED:
    return (uint64_t)(signed_a >> (b < bits ? b : bits - 1));
  case IR_COUNT_LEADING_ZEROS:
    return a ? (unsigned)__builtin_clzll(a) - (64 - bits) : bits;
  case IR_INTEGER_TO_FLOAT:
    return encode_float(value->bits == 64 ? (double)signed_a : (float)signed_a,
                        value->bits);
  case IR_FLOAT_TO_INTEGER:
    return convert_to_integer(decode_float(a, bits), value->bits);
  case IR_FLOAT_COMPARE:
    return (value->modifier &
            compare_floats(decode_float(a, bits), decode_float(b, bits))) != 0;
  default:
    return evaluate_float(value, bits, operands);
  }
}

uint64_t ir_evaluate(const struct ir_function *ir, const struct ir_value *value,
                     const uint64_t operands[3]) {
  return evaluate_unmasked(ir, value, operands) & ir_get_mask(value->bits);
}

// Returns false if the set is full.
static bool insert_value(struct ir_value_set *set, uint64_t value) {
  for (size_t i = 0; i < set->count; i++)
    if (set->values[i] == value)
      return true;
  if (set->count == COUNT_OF(set->values))
    return false;
  set->values[set->count++] = value;
  return true;
}

static bool collect_values(const struct ir_function *ir, ir_id id,
                           unsigned depth, struct ir_value_set *set);

static bool collect_from_operands(const struct ir_function *ir, ir_id id,
                                  unsigned depth, struct ir_value_set *set) {
  const struct ir_value *value = &ir->values[id];
  if (ir_is_complete_phi(ir, id)) {
    FOR_EACH_PHI_INPUT (index, ir, id)
      if (!collect_values(ir, ir->phi_inputs[index].source, depth, set))
        return false;
    return true;
  }
  if (value->opcode == IR_SELECT)
    return collect_values(ir, value->operands[1], depth, set) &&
           collect_values(ir, value->operands[2], depth, set);
  struct ir_value_set left = {}, right = {};
  if (value->opcode < IR_LOAD || value->opcode > IR_SHIFT_RIGHT_SIGNED ||
      !collect_values(ir, value->operands[0], depth, &left) ||
      !collect_values(ir, value->operands[1], depth, &right))
    return false;
  for (size_t i = 0; i < left.count; i++)
    for (size_t j = 0; j < right.count; j++)
      if (!insert_value(
              set, ir_evaluate(ir, value,
                               (uint64_t[3]){left.values[i], right.values[j]})))
        return false;
  return true;
}

// Adds the values of `id` to `set`, or returns false.
static bool collect_values(const struct ir_function *ir, ir_id id,
                           unsigned depth, struct ir_value_set *set) {
  size_t initial_count = set->count;
  if (depth && collect_from_operands(ir, id, depth - 1, set))
    return true;
  set->count = initial_count;
  // Visits each subset of the unknown bits.
  const struct ir_value *value = &ir->values[id];
  uint64_t unknown = value->possible_ones ^ value->known_ones, subset = 0;
  do {
    if (!insert_value(set, value->known_ones | subset))
      return false;
  } while ((subset = (subset - unknown) & unknown));
  return true;
}

struct ir_value_set ir_enumerate_values(const struct ir_function *ir,
                                        ir_id id) {
  constexpr unsigned MAX_DEPTH = 12;
  struct ir_value_set set = {};
  if (!collect_values(ir, id, MAX_DEPTH, &set))
    set.count = 0;
  return set;
}

static uint64_t read_value(const struct ir_function *ir,
                           const struct ir_register *registers, ir_id id) {
  return ir_is_constant(ir, id) ? ir->values[id].immediate
                                : registers[id].value;
}

static void interpret_block(const struct ir_function *ir, ir_block_id block,
                            ir_block_id predecessor, const uint64_t *arguments,
                            struct ir_register *registers) {
  // All phis read their sources before any is written.
  FOR_EACH_VALUE (id, ir, block)
    if (ir->values[id].opcode == IR_PHI) {
      registers[id].source = ir_get_phi_source(ir, id, predecessor);
      registers[id].incoming = read_value(ir, registers, registers[id].source);
    }
  FOR_EACH_VALUE (id, ir, block) {
    const struct ir_value *value = &ir->values[id];
    struct ir_register *result = &registers[id];
    uint64_t operands[3];
    for (size_t i = 0; i < 3; i++)
      operands[i] = read_value(ir, registers, value->operands[i]);
    result->is_traced = false;
    if (value->opcode == IR_PHI)
      result->value = result->incoming;
    else if (value->opcode == IR_ARGUMENT)
      result->value = arguments[value->immediate] & ir_get_mask(value->bits);
    else if (value->opcode >= IR_LOAD)
      result->value = ir_evaluate(ir, value, operands);
  }
}

// Sets needs_exact_nan on the operations whose NaN reached the value `id`.
static void trace_nans(struct ir_function *ir, struct ir_register *registers,
                       ir_id id) {
  struct ir_value *value = &ir->values[id];
  if (registers[id].is_traced || value->bits <= 1)
    return;
  registers[id].is_traced = true;
  if (value->opcode >= IR_FLOAT_ADD) {
    if (!ir_is_nan(registers[id].value, value->bits))
      return;
    value->needs_exact_nan = true;
  }
  if (value->opcode == IR_PHI)
    trace_nans(ir, registers, registers[id].source);
  if (value->opcode == IR_SELECT)
    trace_nans(
        ir, registers,
        value->operands[read_value(ir, registers, value->operands[0]) ? 1 : 2]);
  else
    for (size_t i = 0; i < 3; i++)
      trace_nans(ir, registers, value->operands[i]);
}

struct ir_outcome ir_interpret(struct ir_function *ir,
                               const uint64_t *arguments,
                               struct ir_register *registers,
                               struct ir_trace *trace) {
  ir_block_id id = IR_ENTRY_BLOCK, predecessor = 0;
  for (size_t step = 0; step < MAX_INTERPRETED_BLOCKS; step++) {
    const struct ir_block *block = &ir->blocks[id];
    if (trace) {
      trace->blocks[step % COUNT_OF(trace->blocks)] = id;
      trace->count = step + 1;
    }
    if (block->terminator == IR_BAIL_OUT)
      return (struct ir_outcome){.bail_out_reason = block->bail_out_reason,
                                 .deferred_call = block->deferred_call};
    interpret_block(ir, id, predecessor, arguments, registers);
    if (block->terminator == IR_RETURN) {
      struct ir_outcome outcome = {
          .error_number = (int)read_value(ir, registers, ir->error_number)};
      for (size_t i = 0; i < POLYLIFT_MATH_MAX_RESULTS; i++)
        outcome.results[i] = read_value(ir, registers, ir->results[i]);
      for (size_t i = 0; i < POLYLIFT_MATH_MAX_RESULTS; i++)
        trace_nans(ir, registers, ir->results[i]);
      return outcome;
    }
    predecessor = id;
    id = block->successors[block->terminator == IR_BRANCH &&
                           !read_value(ir, registers, block->condition)];
  }
  return (struct ir_outcome){.bail_out_reason = "a loop does not terminate"};
}

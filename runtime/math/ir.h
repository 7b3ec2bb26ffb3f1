// The target-independent form of a translated function: a control-flow graph of
// SSA values. Values are bit patterns of 1, 32 or 64 bits; floating-point
// opcodes interpret them as IEEE 754 numbers and round to nearest.
#ifndef POLYLIFT_RUNTIME_MATH_IR_H
#define POLYLIFT_RUNTIME_MATH_IR_H

#include "polylift/math.h"

#include <stddef.h>
#include <stdint.h>

// Indices into ir_function.values and ir_function.blocks. Zero means none.
typedef uint32_t ir_id;
typedef uint32_t ir_block_id;

enum { IR_ENTRY_BLOCK = 1, IR_MAX_TABLES = 4, IR_HASH_BUCKETS = 4096 };

enum ir_opcode : uint8_t {
  IR_CONSTANT, // `immediate`.
  IR_ARGUMENT, // The argument with index `immediate`.
  IR_UNKNOWN,  // Host state that is not modelled, such as exception flags.
  IR_PHI,      // `immediate` is the index of its first ir_phi_input.
  // Zero-extends the `modifier` bytes at offset operands[0] + `immediate` of
  // tables[table_index].
  IR_LOAD,
  IR_LOW,  // The low half of 64 bits.
  IR_HIGH, // The high half.
  IR_PACK, // 64 bits from a low and a high half.
  IR_SELECT,
  // The commutative opcodes are IR_ADD to IR_EQUAL.
  IR_ADD,
  IR_MULTIPLY,
  IR_MULTIPLY_HIGH_UNSIGNED,
  IR_MULTIPLY_HIGH_SIGNED,
  IR_AND,
  IR_OR,
  IR_XOR,
  IR_EQUAL,
  IR_LESS_UNSIGNED,
  IR_LESS_SIGNED,
  IR_SUBTRACT,
  IR_DIVIDE_UNSIGNED, // Unspecified for a divisor of zero.
  // The count has 32 bits, and may exceed the width of the shifted value.
  IR_SHIFT_LEFT,
  IR_SHIFT_RIGHT_UNSIGNED,
  IR_SHIFT_RIGHT_SIGNED,
  IR_COUNT_LEADING_ZEROS, // The result has 32 bits.
  IR_INTEGER_TO_FLOAT,    // From a signed integer.
  IR_FLOAT_TO_INTEGER,    // Truncates and saturates. Unspecified for NaN.
  IR_FLOAT_COMPARE,       // `modifier` is a set of ir_relation.
  // The opcodes from here on may produce a NaN.
  IR_FLOAT_ADD,
  IR_FLOAT_SUBTRACT,
  IR_FLOAT_MULTIPLY,
  IR_FLOAT_DIVIDE,
  IR_FLOAT_SQRT,
  IR_FLOAT_FMA,     // `modifier` is a set of ir_fma_negation.
  IR_FLOAT_ROUND,   // To an integral value; `modifier` is an ir_rounding.
  IR_FLOAT_CONVERT, // Between 32 and 64 bits.
};

// The `modifier` of a phi.
enum ir_phi_kind {
  IR_PHI_INCOMPLETE,
  IR_PHI_COMPLETE, // It has all its inputs.
  IR_PHI_STRIDED,  // Each further input is the phi plus a multiple of 8.
};

enum ir_relation {
  IR_IS_LESS = 1,
  IR_IS_EQUAL = 2,
  IR_IS_GREATER = 4,
  IR_IS_UNORDERED = 8,
  IR_ANY_RELATION = 15,
};

enum ir_fma_negation { IR_NEGATE_PRODUCT = 1, IR_NEGATE_ADDEND = 2 };

// In the order of x86's rounding control field.
enum ir_rounding { IR_TO_NEAREST, IR_DOWNWARD, IR_UPWARD, IR_TOWARD_ZERO };

struct ir_value {
  enum ir_opcode opcode;
  uint8_t bits;
  uint8_t modifier;
  uint8_t table_index;
  ir_id operands[3];
  uint64_t immediate;
  // The rest is derived from the fields above.
  uint64_t possible_ones; // Bits that are not known to be 0.
  uint64_t known_ones;
  ir_block_id block;
  ir_id next_in_block;
  ir_id next_in_bucket;
  ir_id halves[2]; // Caches ir_build_half.
  // The latest block that is reached only if this condition is true.
  ir_block_id assumed_in;
  float frequency; // In a dataflow graph; see struct profile.
  bool is_unknown; // Depends on an IR_UNKNOWN.
  bool is_live;
  // A NaN result must have x86's sign and payload: those of the first NaN
  // operand, quieted, or else the negative default NaN.
  bool needs_exact_nan;
};

struct ir_phi_input {
  ir_block_id predecessor;
  ir_id source;
  uint32_t next; // Zero ends the list.
};

enum ir_terminator : uint8_t {
  IR_BAIL_OUT, // Only the host can compute the result.
  IR_JUMP,     // The only terminator whose successor may have phis.
  IR_BRANCH,   // To successors[0] if `condition` is true.
  IR_RETURN,
};

struct ir_block {
  enum ir_terminator terminator;
  ir_id condition;
  ir_block_id successors[2];
  ir_id first_value;
  ir_id last_value;
  ir_block_id dominator; // The immediate one.
  uint32_t dominator_depth;
  char *bail_out_reason;
  uint64_t deferred_call; // The call site that a bail-out replaces, or zero.
};

// Read-only host memory that the function indexes. It repeats once, at the
// offset ir_get_period; the bytes in between are unspecified.
struct ir_table {
  const char *data;
  size_t bytes;
};

struct ir_function {
  struct ir_value *values;
  struct ir_block *blocks;
  struct ir_phi_input *phi_inputs;
  size_t value_count, value_capacity;
  size_t block_count, block_capacity;
  size_t phi_input_count, phi_input_capacity;
  struct ir_table tables[IR_MAX_TABLES];
  unsigned table_count;
  // What the IR_RETURN block returns.
  ir_id results[POLYLIFT_MATH_MAX_RESULTS];
  ir_id error_number;        // Zero-valued if errno is unchanged.
  ir_block_id current_block; // Receives new values.
  ir_id buckets[IR_HASH_BUCKETS];
};

static inline uint64_t ir_get_mask(unsigned bits) {
  return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

static inline size_t ir_get_period(struct ir_table table) {
  return (size_t)1 << (64 - __builtin_clzll(table.bytes - 1));
}

static inline bool ir_is_nan(uint64_t pattern, unsigned bits) {
  uint64_t infinity = bits == 64 ? 0x7ff0'0000'0000'0000 : 0x7f80'0000;
  return (pattern & ir_get_mask(bits - 1)) > infinity;
}

static inline int64_t ir_sign_extend(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline unsigned ir_get_bits(const struct ir_function *ir, ir_id id) {
  return ir->values[id].bits;
}

static inline bool ir_is_constant(const struct ir_function *ir, ir_id id) {
  return ir->values[id].opcode == IR_CONSTANT;
}

// Returns true if `id` is the constant `expected`, truncated to its width.
static inline bool ir_equals(const struct ir_function *ir, ir_id id,
                             uint64_t expected) {
  return ir_is_constant(ir, id) &&
         ir->values[id].immediate ==
             (expected & ir_get_mask(ir_get_bits(ir, id)));
}

// Returns false if the known bits of `id` exclude a NaN.
static inline bool ir_may_be_nan(const struct ir_function *ir, ir_id id) {
  return ir_is_nan(ir->values[id].possible_ones, ir_get_bits(ir, id));
}

// Returns the operation of `value` on other operands, as ir_build takes it.
static inline struct ir_value ir_copy_operation(const struct ir_value *value,
                                                const ir_id operands[3]) {
  return (struct ir_value){.opcode = value->opcode,
                           .bits = value->bits,
                           .modifier = value->modifier,
                           .table_index = value->table_index,
                           .operands = {operands[0], operands[1], operands[2]},
                           .immediate = value->immediate};
}

#define FOR_EACH_VALUE(id, ir, block_id)                                       \
  for (ir_id id = (ir)->blocks[block_id].first_value; id;                      \
       id = (ir)->values[id].next_in_block)

#define FOR_EACH_PHI_INPUT(index, ir, phi)                                     \
  for (uint32_t index = (uint32_t)(ir)->values[phi].immediate; index;          \
       index = (ir)->phi_inputs[index].next)

// ir.c: the graph.

// Returns a function whose current block is the empty entry block.
struct ir_function *ir_create_function(void);
void ir_destroy_function(struct ir_function *ir);

// The new block bails out until it gets another terminator.
ir_block_id ir_add_block(struct ir_function *ir, ir_block_id dominator);
bool ir_dominates(const struct ir_function *ir, ir_block_id dominator,
                  ir_block_id block);
ir_block_id ir_find_common_dominator(const struct ir_function *ir,
                                     ir_block_id first, ir_block_id second);
void ir_set_jump(struct ir_function *ir, ir_block_id from, ir_block_id to);

// Ends the current block with a branch to two new blocks. The one for a true
// `condition` becomes current; returns the other.
ir_block_id ir_split_block(struct ir_function *ir, ir_id condition);

// Appends `value` to the current block, unless a dominator has an equal one.
ir_id ir_intern_value(struct ir_function *ir, struct ir_value value);

// Adds a phi to `block`. Until ir_complete_phi, more inputs may follow.
ir_id ir_add_phi(struct ir_function *ir, ir_block_id block, unsigned bits);
void ir_add_phi_input(struct ir_function *ir, ir_id phi,
                      ir_block_id predecessor, ir_id source);
// Returns the phi, or a value that replaces it.
ir_id ir_complete_phi(struct ir_function *ir, ir_id phi);
// Continues in a new block to which both `predecessors` jump.
void ir_join_blocks(struct ir_function *ir, const ir_block_id predecessors[2]);
// Adds a complete phi to such a block.
ir_id ir_build_phi(struct ir_function *ir, const ir_block_id predecessors[2],
                   ir_id first, ir_id second);
bool ir_is_complete_phi(const struct ir_function *ir, ir_id id);
ir_id ir_get_phi_source(const struct ir_function *ir, ir_id phi,
                        ir_block_id predecessor);

// Sets is_live, and removes the branches and blocks that have no effect. The
// remaining blocks do not list constants, and cannot receive new values.
void ir_eliminate_dead_code(struct ir_function *ir);

// Returns the reachable blocks in reverse postorder, followed by zero. The
// caller frees the array.
ir_block_id *ir_order_blocks(const struct ir_function *ir);

// Returns true if a reachable block bails out.
bool ir_may_bail_out(const struct ir_function *ir);

// ir_builder.c: these fold constants and simplify before they add a value.

ir_id ir_build(struct ir_function *ir, struct ir_value value);
ir_id ir_build_constant(struct ir_function *ir, unsigned bits, uint64_t value);
ir_id ir_build_unknown(struct ir_function *ir, unsigned bits);
// `bits` is the width of the result.
ir_id ir_build_unary(struct ir_function *ir, enum ir_opcode opcode,
                     unsigned bits, ir_id operand);
ir_id ir_build_binary(struct ir_function *ir, enum ir_opcode opcode, ir_id left,
                      ir_id right);
// As ir_build_binary, with a constant on the right.
ir_id ir_build_immediate(struct ir_function *ir, enum ir_opcode opcode,
                         ir_id left, uint64_t right);
ir_id ir_build_not(struct ir_function *ir, ir_id operand);
ir_id ir_build_select(struct ir_function *ir, ir_id condition, ir_id if_true,
                      ir_id if_false);
ir_id ir_build_float_compare(struct ir_function *ir, unsigned relations,
                             ir_id left, ir_id right);
// Returns the low (`index` 0) or high (1) half of a 64-bit value.
ir_id ir_build_half(struct ir_function *ir, ir_id operand, unsigned index);
// Truncates or zero-extends to `bits`, which is 32 or 64.
ir_id ir_build_resize(struct ir_function *ir, ir_id operand, unsigned bits);

// ir_evaluator.c. These need the default floating-point environment.

// Returns the result of `value`, whose opcode is IR_LOAD or later.
uint64_t ir_evaluate(const struct ir_function *ir, const struct ir_value *value,
                     const uint64_t operands[3]);

struct ir_value_set {
  size_t count; // Zero if the values are too many, or not known.
  uint64_t values[16];
};

// Returns a superset of the values that `id` can take.
struct ir_value_set ir_enumerate_values(const struct ir_function *ir, ir_id id);

struct ir_outcome {
  uint64_t results[POLYLIFT_MATH_MAX_RESULTS];
  int error_number;
  const char *bail_out_reason; // Null if the function returned.
  uint64_t deferred_call;      // That of the block which bailed out.
};

// The interpreter's state for one value.
struct ir_register {
  uint64_t value;
  uint64_t incoming; // A phi's next value.
  ir_id source;      // The input that a phi took last.
  bool is_traced;
};

// The blocks that one call executed.
struct ir_trace {
  size_t count; // May exceed the array's length.
  ir_block_id blocks[256];
};

// Interprets the function, and sets needs_exact_nan on each operation whose NaN
// reaches a result. `registers` has an element for each value. `trace` may be
// null.
struct ir_outcome ir_interpret(struct ir_function *ir,
                               const uint64_t *arguments,
                               struct ir_register *registers,
                               struct ir_trace *trace);

#endif

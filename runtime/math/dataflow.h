// The hot paths of a function as a graph without control flow: selects replace
// the phis. Every value is defined for all arguments, so any may be evaluated
// speculatively.
#ifndef POLYLIFT_RUNTIME_MATH_DATAFLOW_H
#define POLYLIFT_RUNTIME_MATH_DATAFLOW_H

#include "math/profile.h"

// The function's results come first.
enum dataflow_output {
  OUTPUT_ERROR_NUMBER = POLYLIFT_MATH_MAX_RESULTS,
  OUTPUT_IS_COLD, // If true, the other outputs are invalid.
  OUTPUT_COUNT,
};

struct dataflow {
  // Has one block, so operands have lower indices than their users. Selects may
  // have 1 bit, and a load's offset has 32 bits and wraps around.
  struct ir_function *ir;
  ir_id outputs[OUTPUT_COUNT];
};

// dataflow.c

struct dataflow convert_hot_paths(const struct ir_function *ir,
                                  const struct profile *profile);

// Builds the operation of `original`, a value of another function, on
// `operands`.
ir_id copy_operation(struct ir_function *ir, const struct ir_value *original,
                     const ir_id operands[3], float frequency);
// Builds a select.
ir_id build_gate(struct ir_function *ir, ir_id condition, ir_id if_true,
                 ir_id if_false, float frequency);

// scopes.c

// The selects of one scope that have the same condition. Diamond n has two
// arms: scope 2n for a true condition, and scope 2n + 1.
struct diamond {
  uint32_t scope;
  uint32_t depth;
  ir_id condition;
  ir_id last_select;
  float frequency;
};

enum { DEAD_SCOPE, ROOT_SCOPE };

struct value_scope {
  // The innermost scope outside which the value cannot affect an output.
  uint32_t scope;
  uint32_t diamond; // Of a select.
};

struct scope_tree {
  struct value_scope *values;
  struct diamond *diamonds; // From index 1. Outer ones precede inner ones.
  size_t diamond_count;
};

struct scope_tree compute_scopes(const struct dataflow *graph);
void free_scopes(struct scope_tree *tree);

// Returns the arm of `diamond` that contains `scope`, or DEAD_SCOPE.
uint32_t find_arm(const struct scope_tree *tree, uint32_t diamond,
                  uint32_t scope);

// Returns roughly how many instructions a GPU issues for `value`.
float estimate_cost(const struct ir_function *ir, const struct ir_value *value);

// melding.c

// Makes the two arms of each diamond share their similar operations.
void meld_arms(struct dataflow *graph);

// emitter.c

// Emits `graph` from the current block on, with a jump to `cold_entry`. Sets
// the `outputs` other than the cold flag.
void emit_graph(struct ir_function *ir, const struct dataflow *graph,
                ir_block_id cold_entry, ir_id outputs[OUTPUT_IS_COLD]);

#endif

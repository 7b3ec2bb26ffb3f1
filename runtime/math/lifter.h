// Lifts the control flow of machine code to IR.
#ifndef POLYLIFT_RUNTIME_MATH_LIFTER_H
#define POLYLIFT_RUNTIME_MATH_LIFTER_H

#include "math/procedure.h"

// Starts zeroed, and lasts for all the passes over one function.
struct lifter {
  struct machine machine;
  struct procedure *procedures;
  size_t instruction_count; // Lifted in this pass.
  size_t instruction_limit;
  size_t branch_count; // Of the branches that did not fold.
  unsigned call_depth;
  // The IR is invalid, because a loop header lacked a phi.
  bool must_restart;
  // If set, a conditional call bails out unless it is in reached_calls.
  bool defers_calls;
  uint64_t call_site; // A hash of the return addresses of the active calls.
  uint64_t *reached_calls;
  size_t reached_call_count, reached_call_capacity;
};

// If so, the IR is invalid.
static inline bool is_over_limit(const struct lifter *lifter) {
  return lifter->instruction_count > lifter->instruction_limit;
}

// Lifts a call of `entry` from the current block, and continues after it.
// Returns false if no path returns.
bool inline_call(struct lifter *lifter, uint64_t entry,
                 uint64_t return_address);

// Returns false if `call_site` is zero or is already in reached_calls.
bool add_reached_call(struct lifter *lifter, uint64_t call_site);

#endif

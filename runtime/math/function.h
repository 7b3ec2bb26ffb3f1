// Lifts a whole host function to IR.
#ifndef POLYLIFT_RUNTIME_MATH_FUNCTION_H
#define POLYLIFT_RUNTIME_MATH_FUNCTION_H

#include "math/ir.h"
#include "math/signature.h"

// Returns IR that, for any arguments, either bails out or computes the results
// and errno of the function at `host_address`. Returns null after recording a
// failure. Needs the default floating-point environment.
struct ir_function *lift_function(const struct math_signature *signature,
                                  uint64_t host_address);

#endif

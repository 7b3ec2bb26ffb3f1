// Gives a translated function a fast path for ordinary arguments.
#ifndef POLYLIFT_RUNTIME_MATH_FAST_PATH_H
#define POLYLIFT_RUNTIME_MATH_FAST_PATH_H

#include "math/ir.h"
#include "math/signature.h"

// Does nothing if ordinary arguments execute a loop, or if `ir` is large.
// Requires needs_exact_nan to be set.
void add_fast_path(struct ir_function *ir,
                   const struct math_signature *signature);

#endif

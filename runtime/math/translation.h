// Translates the host's math functions to IR that gives the same results.
#ifndef POLYLIFT_RUNTIME_MATH_TRANSLATION_H
#define POLYLIFT_RUNTIME_MATH_TRANSLATION_H

#include "math/ir.h"
#include "math/signature.h"

struct math_function {
  const struct math_signature *signature;
  const struct ir_function *ir;
  bool may_bail_out;
};

// Returns null if polylift/math.h does not list `name`.
const struct math_signature *find_math_signature(const char *name);

// Translates the function at `host_address`, or returns an earlier translation.
// Fails if the translation differs from the function on a sample of arguments,
// or if a typical argument bails out. Preserves errno and the floating-point
// environment. Thread-safe.
const struct math_function *
translate_math_function(const struct math_signature *signature,
                        uint64_t host_address);

#endif

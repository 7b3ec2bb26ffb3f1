// Connects the body of a translated math function to its PTX callers.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_MATH_CALLS_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_MATH_CALLS_H

#include "math/translation.h"

#include <stdio.h>

// The structure that a device function returns: its results, then its status.
struct math_return_layout {
  size_t field_count;
  unsigned offsets[POLYLIFT_MATH_MAX_RESULTS + 1];
  unsigned field_bits[POLYLIFT_MATH_MAX_RESULTS + 1];
  unsigned alignment;
  unsigned bytes;
};

struct math_return_layout
get_math_return_layout(const struct math_signature *signature);

// Prints the function's definition, if `ptx` needs one, and then `ptx`. The JIT
// inlines nothing, so `body` replaces a total function's call if there is only
// one. `ptx` is the text after the declaration, and `body` is from
// print_math_body.
void print_math_callers(FILE *stream, const struct math_function *function,
                        const char *body, const char *ptx);

#endif

// The argument and result types of a math function, in the letters that
// polylift/math.h defines.
#ifndef POLYLIFT_RUNTIME_MATH_SIGNATURE_H
#define POLYLIFT_RUNTIME_MATH_SIGNATURE_H

#include "polylift/math.h"

#include <string.h>

// Has no pointers, so that a table of these needs no relocations.
struct math_signature {
  char name[24];
  char arguments[POLYLIFT_MATH_MAX_ARGUMENTS + 1];
  char results[POLYLIFT_MATH_MAX_RESULTS + 1];
};

static inline unsigned get_type_bits(char type) {
  return type == 'f' || type == 'F' || type == 'i' || type == 'I' ? 32 : 64;
}

// Returns true if the host passes `type` in a general register.
static inline bool is_integer_type(char type) {
  return type == 'i' || type == 'l';
}

static inline bool is_stored_result(char type) { return type < 'a'; }

#endif

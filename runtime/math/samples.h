// Arguments for comparing a translated function with the host's.
#ifndef POLYLIFT_RUNTIME_MATH_SAMPLES_H
#define POLYLIFT_RUNTIME_MATH_SAMPLES_H

#include "math/ir.h"
#include "math/signature.h"

enum sample_kind {
  SAMPLE_TYPICAL, // Of either sign, with a magnitude from 1/16 to 32.
  SAMPLE_EDGE,    // Zeros, infinities, NaNs, extremes and small integers.
  SAMPLE_WIDE,    // With a magnitude from 2^-32 to 2^32.
  SAMPLE_ANY,     // Any bit pattern.
  SAMPLE_KIND_COUNT,
};

// Returns how many edge samples cover all combinations for up to two numbers.
size_t count_edge_samples(const struct math_signature *signature);

// Sets `arguments` to the sample number `index` of `kind`.
void generate_sample(const struct math_signature *signature,
                     enum sample_kind kind, uint64_t index,
                     uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]);

// Sets `arguments` to the sample number `index` of a low-discrepancy sequence,
// which finds narrow ranges with few samples. Most have a magnitude from 1/16
// to 64, and the rest a smaller one.
void generate_profile_sample(const struct math_signature *signature,
                             uint64_t index,
                             uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]);

// Calls the function at `host_address`. Overwrites errno.
struct ir_outcome
call_host_function(const struct math_signature *signature,
                   uint64_t host_address,
                   const uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]);

// Returns true if the results and errno are the same, bit for bit.
bool are_outcomes_equal(const struct ir_outcome *first,
                        const struct ir_outcome *second);

// Returns true if they are the same except for the sign and payload of NaNs.
bool are_outcomes_equivalent(const struct math_signature *signature,
                             struct ir_outcome first, struct ir_outcome second);

#endif

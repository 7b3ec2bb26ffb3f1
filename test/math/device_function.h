// Runs translated math functions on the device, and compares them with the
// host's. Every function here exits the process if a driver call fails.
#ifndef POLYLIFT_TEST_MATH_DEVICE_FUNCTION_H
#define POLYLIFT_TEST_MATH_DEVICE_FUNCTION_H

#include "device/cuda/api.h"
#include "math/samples.h"
#include "math/translation.h"

#include <stdio.h>

#define CHECK_DRIVER(name, ...) check_status(cuda.name(__VA_ARGS__), #name)
void check_status(int status, const char *call);

// Opens the first device once, and makes it current in this thread.
void use_device(void);

// Loads `ptx`, which declares `functions`, with their definitions and tables.
cu_module load_math_module(const char *ptx,
                           const struct math_function **functions,
                           size_t function_count);

// Returns the function of libm or libgcc that has this name.
uint64_t find_host_function(const char *name);

// Returns the name of function `index` of polylift/math.h, or null after the
// last one of libm and libgcc.
const char *get_function_name(size_t index);

struct device_function {
  const struct math_signature *signature;
  uint64_t host_address;
  bool may_bail_out;
  cu_function kernel;
};

// Returns false, with the reason in last_error.message, if translation is
// refused.
bool load_device_function(struct device_function *function,
                          const struct math_signature *signature,
                          uint64_t host_address, bool is_inlined);

// Buffers for evaluating up to `capacity` samples at a time in one thread.
struct batch {
  size_t capacity;
  uint64_t *arguments; // Each sample's, with no padding.
  char *outcomes;
  uint64_t device_arguments;
  uint64_t device_outcomes;
  cu_stream stream;
};

struct batch create_batch(size_t capacity);

struct comparison {
  uint64_t sample_count;
  uint64_t mismatch_count; // In errno, or in a result other than a NaN's bits.
  uint64_t nan_mismatch_count;
  uint64_t bail_out_count;
};

// Compares the samples of `kind` numbered from `first`, adds the counts to
// `*comparison`, and prints the first mismatches.
void compare_samples(const struct device_function *function,
                     struct batch *batch, enum sample_kind kind, uint64_t first,
                     size_t count, struct comparison *comparison);

// As compare_samples, for a function of one `float` and the bit patterns from
// `first`.
void compare_float_range(const struct device_function *function,
                         struct batch *batch, uint32_t first, size_t count,
                         struct comparison *comparison);

#endif

// One loop nest with many variants, with host code like the compiler's:
//
//   for (i = 0; i < rows; i++)
//     for (j = 0; j < columns; j++)
//       out[i][j] = in[i][j] * 3 + salt;
#ifndef POLYLIFT_TEST_RUNTIME_LOOP_H
#define POLYLIFT_TEST_RUNTIME_LOOP_H

#include "execution/residency.h"

#define BAD_VALUE 0xbad0bad0U

enum loop_kind {
  CONDITIONAL = 1, // Stores only where the input is odd.
  SUMS = 2,        // Adds up the inputs.
  BAILS_OUT = 4,   // At BAD_VALUE.
  SETS_ERRNO = 8,  // To EDOM, at BAD_VALUE.
  BY_ROWS = 16,    // Finds the output's rows in a table.
  REAL = 32,       // Declares its elements as floats.
  INEXACT = 64,
  THREADED = 128,
  LOOP_KIND_COUNT = 256,
};

// Strides are in elements.
struct view {
  uint32_t *base;
  int64_t row;
  int64_t column;
};

struct loop {
  unsigned kind;
  int64_t rows;
  int64_t columns;
  struct view in;
  struct view out;
  uint32_t **table;
  uint32_t addend;
  uint64_t sum; // Its initial value, then the result.
  // The input's box has this many more rows, which may be unmapped.
  int64_t may_access_rows;
  // Makes the device's salt differ from the CPU's.
  uint32_t device_error;
  // The work that one invocation declares; if zero, four operations per
  // element.
  double work;
};

// A valid module with no kernels.
extern const struct polylift_image empty_image;

// How often any loop's inspector has run.
extern _Atomic unsigned inspection_count;

// A loop over `count` adjacent elements.
struct loop make_flat_loop(uint32_t *out, uint32_t *in, int64_t count);

// Leaves the data resident. Returns whether the loop ran only on the device.
bool run_loop(struct loop *loop);

// Runs the loop on the CPU, without calling the runtime.
void run_baseline_loop(struct loop *loop);

#endif

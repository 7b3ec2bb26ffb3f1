// Each kernel program takes a size from 1 (small) to 3 (large), and is built
// with -DREAL=float or -DREAL=double.
#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#include "../support/support.h"

#include <stdio.h>

#ifndef REAL
#define REAL double
#endif
typedef REAL real;

static inline int pick_size(int argc, char **argv, int small, int medium,
                            int large) {
  return (int[]){small, medium, large}[positive_argument(argc, argv, 1, 3) - 1];
}

static inline real *random_array(long count, double scale) {
  real *array = allocate(count, sizeof(real));
  for (long i = 0; i < count; i++)
    array[i] = (real)(random_unit() * scale);
  return array;
}

// Its diagonal dominates, so that it can be factorised without pivoting.
static inline real *dominant_matrix(int n) {
  real *matrix = random_array((long)n * n, 1.0 / n);
  for (long i = 0; i < n; i++)
    matrix[i * n + i] = (real)(2 + random_unit());
  return matrix;
}

// Ends the timed part. The kernel needs at least this many operations, and must
// move this many elements through memory however well it is blocked.
static inline void finish(const real *result, long count, double operations,
                          double elements) {
  stop_timer();
  print_digest(result, count * sizeof(real));
  printf("floor: %.0f operations, %.0f bytes\n", operations,
         elements * sizeof(real));
}

#endif

// safelen promises only that near iterations are independent.
// expect: rollback
// flags: -fopenmp-simd
#define NEAR_MISS
#include "omp-simd.c"

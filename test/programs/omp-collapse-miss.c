// A bare parallel block, whose threads each take a slice.
// expect: cpu
// flags: -fopenmp
#define NEAR_MISS
#include "omp-collapse.c"

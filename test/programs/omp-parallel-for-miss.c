// An ordered section keeps it on the CPU.
// expect: cpu
// flags: -fopenmp
#define NEAR_MISS
#include "omp-parallel-for.c"

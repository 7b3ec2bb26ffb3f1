// Fast math does not make a nonlinear recurrence a sum.
// expect: cpu
// flags: -ffast-math
#define NEAR_MISS
#include "reduce-tree.c"

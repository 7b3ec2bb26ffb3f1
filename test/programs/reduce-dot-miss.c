// The running sum is stored and read back.
// expect: cpu
#define NEAR_MISS
#include "reduce-dot.c"

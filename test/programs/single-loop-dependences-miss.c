// Each iteration reads the previous one's result.
// expect: cpu
#define NEAR_MISS
#include "single-loop-dependences.c"

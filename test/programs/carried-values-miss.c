// The carried value is the previous iteration's result.
// expect: cpu
#define NEAR_MISS
#include "carried-values.c"

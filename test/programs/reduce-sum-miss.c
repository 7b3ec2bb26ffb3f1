// Each term depends on the sum so far.
// expect: cpu
#define NEAR_MISS
#include "reduce-sum.c"

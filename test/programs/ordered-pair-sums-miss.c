// Each term depends on a sum so far.
// expect: cpu
#define NEAR_MISS
#include "ordered-pair-sums.c"

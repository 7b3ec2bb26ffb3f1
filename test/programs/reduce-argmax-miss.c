// Later comparisons depend on the index.
// expect: cpu
#define NEAR_MISS
#include "reduce-argmax.c"

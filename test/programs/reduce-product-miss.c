// Mixing two operators on one variable is not a reduction.
// expect: cpu
#define NEAR_MISS
#include "reduce-product.c"

// The steps are not affine.
// expect: cpu
#define NEAR_MISS
#include "ordered-generator.c"

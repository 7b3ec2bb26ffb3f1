// The stride is shorter than a row, so rows overlap.
// expect: cpu
#define NEAR_MISS
#include "flat-unsigned.c"

// The array is the struct itself, so the loop changes its own bound.
// expect: cpu
#define NEAR_MISS
#include "flat-struct.c"

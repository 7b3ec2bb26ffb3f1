// Each element needs the one written just before it.
// expect: cpu
#define NEAR_MISS
#include "flat-four.c"

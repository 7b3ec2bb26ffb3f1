// Every cell also updates one element.
// expect: cpu
#define NEAR_MISS
#include "flat-index.c"

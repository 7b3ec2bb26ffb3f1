// Each row's halo comes from the halo of the row above.
// expect: cpu
#define NEAR_MISS
#include "copy-halo.c"

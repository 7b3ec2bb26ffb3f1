// One element of the scratch space survives from the last iteration.
// expect: cpu
#define NEAR_MISS
#include "body-private-array.c"

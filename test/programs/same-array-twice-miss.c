// The output is an input shifted by one.
// expect: cpu
#define NEAR_MISS
#include "same-array-twice.c"

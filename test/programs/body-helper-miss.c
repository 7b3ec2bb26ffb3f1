// A helper keeps state between calls.
// expect: cpu
#define NEAR_MISS
#include "body-helper.c"

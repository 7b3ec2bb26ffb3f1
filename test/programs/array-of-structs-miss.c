// Each body moves before the next one reads it.
// expect: cpu
#define NEAR_MISS
#include "array-of-structs.c"

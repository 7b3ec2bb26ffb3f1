// Each bucket is chosen by a counter's value.
// expect: rollback
#define NEAR_MISS
#include "ordered-buckets.c"

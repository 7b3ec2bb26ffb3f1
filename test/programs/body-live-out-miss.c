// The conditional value is also used in the loop.
// expect: cpu
#define NEAR_MISS
#include "body-live-out.c"

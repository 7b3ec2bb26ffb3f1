// A loop that prints does so in order.
// expect: cpu
#define NEAR_MISS
#include "body-error-path.c"

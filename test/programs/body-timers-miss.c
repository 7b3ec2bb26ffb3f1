// The inner loop is a recurrence.
// expect: cpu
#define NEAR_MISS
#include "body-timers.c"

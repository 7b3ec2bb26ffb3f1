// The loop gathers from the array that it writes.
// expect: cpu
#define NEAR_MISS
#include "read-gather.c"

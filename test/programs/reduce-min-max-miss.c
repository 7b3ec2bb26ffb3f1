// The second largest value needs the largest so far.
// expect: cpu
#define NEAR_MISS
#include "reduce-min-max.c"

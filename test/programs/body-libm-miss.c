// lgamma also writes the global signgam.
// expect: cpu
#define NEAR_MISS
#include "body-libm.c"

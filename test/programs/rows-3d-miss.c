// One row of the input is a row of the output.
// expect: cpu
#define NEAR_MISS
#include "rows-3d.c"

// Each partial sum is scaled before the next term.
// expect: cpu
#define NEAR_MISS
#include "ordered-scan.c"

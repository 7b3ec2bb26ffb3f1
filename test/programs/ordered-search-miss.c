// Each test reads what the previous iteration wrote.
// expect: cpu
#define NEAR_MISS
#include "ordered-search.c"

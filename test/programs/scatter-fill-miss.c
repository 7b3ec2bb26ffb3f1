// With two values, the order decides which an element keeps.
// expect: rollback
#define NEAR_MISS
#include "scatter-fill.c"

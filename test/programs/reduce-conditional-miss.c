// The count is also a subscript.
// expect: cpu
#define NEAR_MISS
#include "reduce-conditional.c"

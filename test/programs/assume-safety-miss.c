// Without it they may repeat, and here they do.
// expect: rollback
#define NEAR_MISS
#include "assume-safety.c"

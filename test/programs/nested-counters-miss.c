// Each element depends on the one before it, across the rows too.
// expect: rollback
#define NEAR_MISS
#include "nested-counters.c"

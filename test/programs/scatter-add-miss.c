// Only the last store to each index may stay.
// expect: rollback
#define NEAR_MISS
#include "scatter-add.c"

// Each row starts from the end of the one before.
// expect: rollback
#define NEAR_MISS
#include "flat-halo.c"

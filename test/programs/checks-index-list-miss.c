// The list has a duplicate from the start, so every invocation is rolled back.
// expect: rollback
#define NEAR_MISS
#include "checks-index-list.c"

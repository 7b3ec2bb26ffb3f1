// Each point starts from where the last one ended.
// expect: cpu
#define NEAR_MISS
#include "body-while.c"

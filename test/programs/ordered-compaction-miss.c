// Each condition depends on the number of elements so far.
// expect: cpu
#define NEAR_MISS
#include "ordered-compaction.c"

// The callee carries a static variable from each iteration to the next. The
// harness compiles this file again with SECOND_FILE.
// expect: cpu
#define NEAR_MISS
#include "cross-file.c"

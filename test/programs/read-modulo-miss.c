// The periodic neighbour is in the array being written.
// expect: cpu
#define NEAR_MISS
#include "read-modulo.c"

// Two slots of the table name one row.
// expect: cpu
#define NEAR_MISS
#include "rows-2d.c"

// An update that is not a sum needs the element's last value.
// expect: rollback
#define NEAR_MISS
#include "scatter-float.c"

// The loop grows the vector.
// expect: cpu
#define NEAR_MISS
#include "cxx-vector.cpp"

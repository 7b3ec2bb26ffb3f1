// The output runs one element ahead of an input.
// expect: cpu
#define NEAR_MISS
#include "cxx-transform.cpp"

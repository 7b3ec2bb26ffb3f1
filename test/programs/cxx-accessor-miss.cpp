// The accessor remembers a digest of its calls.
// expect: cpu
#define NEAR_MISS
#include "cxx-accessor.cpp"

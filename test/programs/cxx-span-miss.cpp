// Each point is moved by the one before.
// expect: cpu
// flags: -std=c++20
#define NEAR_MISS
#include "cxx-span.cpp"

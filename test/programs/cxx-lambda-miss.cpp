// The lambda updates a capture.
// expect: cpu
#define NEAR_MISS
#include "cxx-lambda.cpp"

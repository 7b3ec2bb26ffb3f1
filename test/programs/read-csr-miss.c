// Gauss-Seidel: the product overwrites its own input.
// expect: cpu
#define NEAR_MISS
#include "read-csr.c"

// Each iteration rewrites the row and column that all its instances read. With
// these values, as with a negative cycle, the rewrite changes the result.
// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of closure,
// CHECK: kernel 2-D
NOINLINE void closure(int n, unsigned d[n][n]) {
  for (int k = 0; k < n; k++) // must offload as persistent
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        unsigned via = d[i][k] + d[k][j];
        d[i][j] = via < d[i][j] ? via : d[i][j] + 1;
      }
}

int main(void) {
  const int sizes[] = {1, 2, 35};
  for (int size = 0; size < 3; size++) {
    int n = sizes[size];
    unsigned *d = random_uints(n * n);
    closure(n, (unsigned (*)[n])d);
    SHOW(d, n * n);
  }
}

// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of difference,
// CHECK: a.old is scratch
NOINLINE void difference(int n, double *a) {
  for (int i = 0; i < n - 2; i++) // must offload as points
    a[i] = a[i + 2] - 2 * a[i + 1] + a[i];
}

// CHECK-LABEL: plan of spread_backwards,
// CHECK: a.old is scratch
NOINLINE void spread_backwards(int n, double *a) {
  for (int i = n / 3 - 1; i > 0; i--) // must offload as points
    a[3 * i] = a[i];
}

// CHECK-LABEL: plan of shift_diagonally,
// CHECK: a.old is scratch
NOINLINE void shift_diagonally(int n, int m, double a[n][m]) {
  for (int i = 0; i < n - 1; i++) // must offload as points
    for (int j = 0; j < m - 1; j++)
      a[i][j] = a[i + 1][j + 1] + a[i][j + 1] * a[i + 1][j];
}

int main(void) {
  const int sizes[][2] = {{35, 67}, {2, 513}, {1, 1}};
  for (int size = 0; size < 3; size++) {
    int n = sizes[size][0], m = sizes[size][1];
    double *a = random_reals(n * m);
    difference(n * m, a);
    SHOW(a, n * m);
    spread_backwards(n * m, a);
    SHOW(a, n * m);
    shift_diagonally(n, m, (double (*)[m])a);
    SHOW(a, n * m);
  }
}

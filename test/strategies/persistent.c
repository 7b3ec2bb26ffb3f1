// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of diffuse,
// CHECK: device loop
NOINLINE void diffuse(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) { // must offload as persistent
    for (int i = 1; i < n - 1; i++)
      b[i] = (a[i - 1] + a[n - 1 - i] + a[i + 1]) / 3;
    for (int i = 1; i < n - 1; i++)
      a[i] = (b[i - 1] + b[i] + b[i + 1]) / 3;
  }
}

// Its kernels have one thread, a row of threads, and a shrinking rectangle.
// CHECK-LABEL: plan of driven_plate,
// CHECK: device loop
NOINLINE void driven_plate(int steps, int n, int m, double u[n][m],
                           double v[n][m]) {
  for (int t = 0; t < steps; t++) { // must offload as persistent
    u[0][0] += v[n - 1][m - 1];
    for (int j = 1; j < m; j++)
      u[0][j] = u[0][0] * t;
    for (int i = t + 1; i < n; i++)
      for (int j = 1; j < m; j++)
        v[i][j] += u[i - 1][j] - u[i][j - 1];
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m - 1; j++)
        u[i][j] += 0.5 * (v[i + 1][j] - v[i][j + 1]);
  }
}

int main(void) {
  const int sizes[][3] = {{5, 37, 71}, {7, 3, 259}, {1, 2, 2}, {0, 9, 9}};
  for (int size = 0; size < 4; size++) {
    int steps = sizes[size][0], n = sizes[size][1], m = sizes[size][2];
    double *u = random_reals(n * m), *v = random_reals(n * m);
    diffuse(steps, n * m, u, v);
    SHOW(u, n * m);
    driven_plate(steps, n, m, (double (*)[m])u, (double (*)[m])v);
    SHOW(u, n * m);
    SHOW(v, n * m);
  }
}

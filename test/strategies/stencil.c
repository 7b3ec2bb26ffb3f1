// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// Asymmetric, with a coefficient that depends on the time step.
// CHECK-LABEL: plan of rod,
// CHECK: stencil loop
NOINLINE void rod(int steps, int n, double *a, double *b, const double *gain) {
  for (int t = 0; t < steps; t++) { // must offload as stencil
    for (int i = 3; i < n - 1; i++)
      b[i] = gain[t] * (a[i - 3] + a[i] - a[i + 1]);
    for (int i = 1; i < n - 2; i++)
      a[i] = 0.5 * (b[i - 1] + b[i + 2]);
  }
}

// Three fields on staggered grids, one of them written by two statements.
// CHECK-LABEL: plan of waves,
// CHECK: stencil loop
NOINLINE void waves(int steps, int n, int m, double p[n][m], double u[n][m],
                    double v[n][m]) {
  for (int t = 0; t < steps; t++) { // must offload as stencil
    for (int j = 0; j < m; j++)
      u[0][j] = t;
    for (int i = 1; i < n; i++)
      for (int j = 0; j < m; j++)
        u[i][j] -= 0.5 * (p[i][j] - p[i - 1][j]);
    for (int i = 0; i < n; i++)
      for (int j = 1; j < m; j++)
        v[i][j] -= 0.5 * (p[i][j] - p[i][j - 1]);
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < m - 1; j++)
        p[i][j] -= 0.7 * (u[i + 1][j] - u[i][j] + v[i][j + 1] - v[i][j]);
  }
}

// Diagonal neighbours, narrow elements, and a non-rectangular boundary.
// CHECK-LABEL: plan of automaton,
// CHECK: stencil loop
NOINLINE void automaton(int steps, int n, int m, uint8_t a[n][m],
                        uint8_t next[n][m]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 2; i < n - 1; i++)
      for (int j = i; j < m - 1; j++)
        next[i][j] = a[i - 2][j - 1] * 3 + (a[i + 1][j + 1] ^ a[i][j]);
    for (int i = 1; i < n; i++)
      for (int j = 1; j < m; j++)
        a[i][j] = next[i][j] + next[i - 1][j - 1];
  }
}

// CHECK-LABEL: plan of block,
// CHECK: stencil loop
NOINLINE void block(int steps, int n, int m, double a[][n][m],
                    double b[][n][m]) {
  for (int t = 0; t < steps; t++) { // must offload as stencil
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < m - 1; k++)
          b[i][j][k] = a[i - 1][j][k] + a[i][j + 1][k] - a[i][j][k - 1];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < m - 1; k++)
          a[i][j][k] = b[i + 1][j][k] - b[i][j - 1][k] + b[i][j][k + 1];
  }
}

int main(void) {
  // The last size has too few time steps for a pair of passes.
  const int sizes[][3] = {{17, 7, 263}, {16, 23, 67}, {1, 5, 70}};
  for (int size = 0; size < 3; size++) {
    int steps = sizes[size][0], n = sizes[size][1], m = sizes[size][2];
    double *a = random_reals(n * m), *b = random_reals(n * m);
    double *c = random_reals(n * m);
    rod(steps, n * m, a, b, random_reals(steps));
    SHOW(a, n * m);
    SHOW(b, n * m);
    waves(steps, n, m, (void *)a, (void *)b, (void *)c);
    SHOW(a, n * m);
    SHOW(b, n * m);
    SHOW(c, n * m);
    automaton(steps, n, m, (void *)a, (void *)b);
    SHOW(a, n * m);
    SHOW(b, n * m);
  }
  int n = opaque(17), m = opaque(35);
  double *a = random_reals(n * n * m), *b = random_reals(n * n * m);
  block(opaque(5), n, m, (void *)a, (void *)b);
  SHOW(a, n * n * m);
  SHOW(b, n * n * m);
}

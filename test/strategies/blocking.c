// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of eliminate,
// CHECK: host loop {{.*}} by {{[0-9][0-9]+}} in
// CHECK-COUNT-3: panel loop
NOINLINE void eliminate(int n, double a[n][n]) {
  for (int k = 0; k < n; k++) // must offload as panel, contraction
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
}

// Updates can be delayed only after the innermost loop is moved outermost.
// CHECK-LABEL: plan of factor_by_rows,
// CHECK: host loop {{.*}} by {{[0-9][0-9]+}} in
// CHECK-COUNT-2: panel loop
// CHECK: kernel 2-D contraction
NOINLINE void factor_by_rows(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) // must offload as panel, contraction
    for (int j = 0; j <= i; j++) {
      for (int k = 0; k < j; k++)
        a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= 3;
    }
}

// CHECK-LABEL: plan of substitute_backwards,
// CHECK: host loop {{.*}} by {{[0-9][0-9]+}} in
NOINLINE void substitute_backwards(int n, double a[n][n], double *x) {
  for (int k = n - 1; k >= 0; k--) { // must offload as lines, persistent
    x[k] /= a[k][k];
    for (int i = 0; i < k; i++)
      x[i] -= a[i][k] * x[k];
  }
}

// Starts at one, is not square, and stores its factors outside the matrix.
// CHECK-LABEL: plan of reduce_rows,
// CHECK-COUNT-3: panel loop
NOINLINE void reduce_rows(int n, int m, double a[n][m]) {
  for (int k = 1; k < n && k < m; k++) // must offload as panel
    for (int i = k + 1; i < n; i++) {
      double factor = a[i][k] / (4 + a[k][k] * a[k][k]);
      for (int j = k + 1; j < m; j++)
        a[i][j] -= factor * a[k][j];
    }
}

// The batch dimension is long too, so the diagonal block does not fit a tile.
// CHECK-LABEL: plan of eliminate_many,
// CHECK-NOT: panel loop
NOINLINE void eliminate_many(int count, int n, double a[count][n][n]) {
  for (int b = 0; b < count; b++) // must offload as persistent
    for (int k = 0; k < n; k++)
      for (int i = k + 1; i < n; i++) {
        a[b][i][k] /= 4 + a[b][k][k] * a[b][k][k];
        for (int j = k + 1; j < n; j++)
          a[b][i][j] -= a[b][i][k] * a[b][k][j];
      }
}

int main(void) {
  const int shapes[][2] = {{35, 101}, {70, 34}};
  for (int shape = 0; shape < 2; shape++) {
    int n = shapes[shape][0], m = shapes[shape][1];
    double *a = random_reals(n * m);
    reduce_rows(n, m, (double (*)[m])a);
    eliminate_many(opaque(2), opaque(34), (double (*)[34][34])a);
    SHOW(a, n * m);
  }

  const int sizes[] = {1, 32, 33, 83};
  for (int size = 0; size < 4; size++) {
    int n = sizes[size];
    double *a = random_reals(n * n), *b = random_reals(n * n);
    double *x = random_reals(n);
    for (int i = 0; i < n; i++)
      a[i * n + i] += opaque(n);
    eliminate(n, (double (*)[n])a);
    SHOW(a, n * n);
    substitute_backwards(n, (double (*)[n])a, x);
    SHOW(x, n);
    for (int i = 0; i < n * n; i++)
      b[i] /= opaque(4);
    factor_by_rows(n, (double (*)[n])b);
    SHOW(b, n * n);
  }
}

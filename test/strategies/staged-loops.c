// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of times_vector,
// CHECK: kernel 1-D sweep
NOINLINE void times_vector(int n, int m, double *y, const double *a,
                           const double *x) {
  for (int i = 0; i < n; i++) { // must offload as lines
    double sum = y[i];
    for (int j = 0; j < m; j++)
      sum += a[i * m + j] * x[j];
    y[i] = sum / m;
  }
}

// CHECK-LABEL: plan of ragged_columns,
// CHECK: kernel 1-D sweep
NOINLINE void ragged_columns(int n, int m, double *y, const double *a) {
  for (int i = 0; i < n; i++) // must offload as lines
    for (int j = 2 * i; j < m; j++)
      y[i] += a[j * n + i];
}

// CHECK-LABEL: plan of second_order_filter,
// CHECK: kernel 1-D sweep
NOINLINE void second_order_filter(int n, int m, double *a) {
  for (int i = 0; i < n; i++) // must offload as lines
    for (int j = 2; j < m; j++)
      a[i * m + j] += 0.5 * a[i * m + j - 1] - 0.25 * a[i * m + j - 2];
}

// CHECK-LABEL: plan of tridiagonal,
// CHECK: kernel 1-D sweep
// CHECK: kernel 1-D sweep
NOINLINE void tridiagonal(int n, int m, double *x, double *upper) {
  for (int i = 0; i < n; i++) { // must offload as lines
    upper[i * m] = 0.25;
    for (int j = 1; j < m; j++) {
      double pivot = 4 - upper[i * m + j - 1];
      upper[i * m + j] = 1 / pivot;
      x[i * m + j] = (x[i * m + j] - x[i * m + j - 1]) / pivot;
    }
    for (int j = m - 2; j >= 0; j--)
      x[i * m + j] -= upper[i * m + j] * x[i * m + j + 1];
  }
}

int main(void) {
  // The last size is too short for staging.
  const int sizes[][2] = {{37, 261}, {16, 128}, {33, 25}, {1, 129}, {19, 3}};
  for (int size = 0; size < 5; size++) {
    int n = sizes[size][0], m = sizes[size][1];
    double *a = random_reals(n * m), *y = random_reals(n);
    times_vector(n, m, y, a, random_reals(m));
    SHOW(y, n);
    ragged_columns(n, m, y, a);
    SHOW(y, n);
    second_order_filter(n, m, a);
    SHOW(a, n * m);
    tridiagonal(n, m, a, NEW(double, n *m));
    SHOW(a, n * m);
  }
}

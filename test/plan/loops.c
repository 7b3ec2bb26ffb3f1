// Which loops become threads, which stay sequential, and what shares a kernel.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=plan 2>&1 | FileCheck %s

// CHECK-LABEL: plan of doubly_parallel,
// CHECK-NEXT: kernel 2-D
// CHECK-NEXT: { [i0, i1] -> [i0, i1] :
// CHECK-NOT: kernel
void doubly_parallel(int n, double a[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
}

// Adjacent threads differ in the last coordinate, and access adjacent elements.
// CHECK-LABEL: plan of column_major,
// CHECK-NEXT: kernel 2-D
// CHECK-NEXT: { [i0, i1] -> [i1, i0] :
void column_major(int n, double a[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[j][i] = 0;
}

// CHECK-LABEL: plan of power_iteration,
// CHECK-NEXT: host loop {{.*}} 0 <= i0 < steps
// CHECK-NEXT: kernel 1-D
// CHECK: kernel 1-D
void power_iteration(int steps, int n, double a[][n], double *x, double *y) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        y[i] += a[i][j] * x[j];
    for (int i = 0; i < n; i++)
      x[i] = y[n - 1 - i];
  }
}

// CHECK-LABEL: plan of same_points,
// CHECK-NEXT: kernel 2-D
// CHECK-NOT: kernel
void same_points(int n, double a[][n], double b[][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      a[i][j] *= 2;
    for (int j = 0; j < n; j++)
      b[i][j] = a[i][j];
  }
}

// CHECK-LABEL: plan of neighbours,
// CHECK-NEXT: kernel 2-D
// CHECK: kernel 2-D
void neighbours(int n, double a[][n], double b[][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      a[i][j] *= 2;
    for (int j = 1; j < n; j++)
      b[i][j] = a[i][j] - a[i][j - 1];
  }
}

// CHECK-LABEL: plan of swap,
// CHECK-NEXT: kernel 1-D
// CHECK-NOT: kernel
// CHECK: is private
void swap(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) {
    double old = a[i];
    a[i] = b[i];
    b[i] = old;
  }
}

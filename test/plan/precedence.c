// The plan names the first strategy that matches, and the kernels are that
// strategy's followed by its fallbacks'.
//
// DEFINE: %{dump} = %opt -passes=polylift -disable-output %t.ll \
// DEFINE:   -polylift-dump=plan,kernels
// RUN: %ir "%s" > %t.ll
// RUN: %{dump} 2>&1 | FileCheck %s --check-prefixes=CHECK,STENCIL
// RUN: %{dump} -polylift-disable=stencil 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NO-STENCIL

// CHECK-LABEL: plan of jacobi,
// STENCIL-NEXT: stencil loop
// STENCIL: is scratch
// STENCIL: _0: stencil
// NO-STENCIL-NEXT: device loop
// NO-STENCIL: _0: persistent
// CHECK-NEXT: _1: points
// CHECK-NEXT: _2: points
void jacobi(int steps, int n, double a[][n], double b[][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1];
  }
}

// The halo would take most of a block, so the plan has neither a stencil loop
// nor its double buffers.
// CHECK-LABEL: plan of wide_halo,
// CHECK-NEXT: device loop
// CHECK-NOT: is scratch
// CHECK: _0: persistent
void wide_halo(int steps, int n, double a[][n][n], double b[][n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 4; i < n - 4; i++)
      for (int j = 4; j < n - 4; j++)
        for (int k = 4; k < n - 4; k++)
          b[i][j][k] = a[i][j - 4][k] + a[i][j + 4][k];
    for (int i = 4; i < n - 4; i++)
      for (int j = 4; j < n - 4; j++)
        for (int k = 4; k < n - 4; k++)
          a[i][j][k] = b[i][j - 4][k] + b[i][j + 4][k];
  }
}

// CHECK-LABEL: plan of wavefront,
// CHECK-NEXT: pipelined loop
// CHECK: _0: pipeline
// CHECK-NEXT: _1: persistent
// CHECK-NEXT: _2: points
void wavefront(int n, double a[][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      a[i][j] = a[i - 1][j] + a[i][j - 1];
}

// CHECK-LABEL: plan of product,
// CHECK-NEXT: kernel 2-D contraction
// CHECK: _0: contraction
// CHECK-NEXT: _1: points
void product(int n, double c[][n], double a[][n], double b[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// The runtime adds the terms in place, without a generated kernel.
// CHECK-LABEL: plan of contiguous_sum,
// CHECK-NEXT: kernel 1-D ordered sum
// CHECK-NOT: kernel contiguous_sum
double contiguous_sum(int n, const double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

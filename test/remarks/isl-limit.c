// Past the work limit a nest stays on the CPU, whichever stage reaches it.
//
// RUN: %ir "%s" > %t.ll
// RUN: %opt -passes=polylift -S -polylift-isl-limit=100 %t.ll -o %t.out \
// RUN:   -pass-remarks-missed=polylift 2>&1 | FileCheck %s
// RUN: not grep polylift_begin_invocation %t.out
// RUN: "%S/Inputs/raise-limit" %opt -passes=polylift -disable-output %t.ll

void product(int n, double c[][n], double a[][n], double b[][n]) {
  // CHECK: isl-limit.c:[[@LINE+3]]:3: outer loop stays on the CPU:
  // CHECK-SAME: analysing the nest exceeds the work limit;
  // CHECK-SAME: raise -mllvm -polylift-isl-limit
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

void diagonals(int n, double *a) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      a[i * n + j] += a[(i - 1) * n + j] + a[i * n + j - 1];
}

void gathered_running_sums(int n, double a[][n], const int *index) {
  for (int i = 0; i < n; i++) {
    a[i][0] = index[index[i]];
    for (int j = 1; j < n; j++)
      a[i][j] += a[i][j - 1];
  }
}

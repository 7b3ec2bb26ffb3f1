// A module with nothing to offload is left exactly as it was, although its
// loops were prepared and modelled.
//
// RUN: %ir "%s" > %t.ll
// RUN: opt -S %t.ll -o %t.before
// RUN: %opt -passes=polylift -S %t.ll | diff %t.before -
// RUN: %opt -passes=polylift -disable-output -polylift-dump=prepared %t.ll \
// RUN:   2>&1 | FileCheck %s

static double damp(double x) { return x / 2; }

// CHECK: define {{.*}} @recurrence
// CHECK-NOT: {{alloca|call .*@damp}}
// CHECK: fdiv double
void recurrence(int n, double *a) {
  for (int i = 1; i < n; i++)
    a[i] += damp(a[i - 1]);
}

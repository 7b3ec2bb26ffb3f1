// A parallel region is offloaded in an inline definition too, because LLVM may
// inline that definition instead of calling the external one.
//
// RUN: %cc -O2 -fopenmp -Rpass=polylift -c "%s" -o %t.o 2>&1 | FileCheck %s

inline void scale(int n, double *a) {
  // CHECK: :[[@LINE+1]]:1: remark: offloaded as 1 kernel
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}

void call_scale(int n, double *a) { scale(n, a); }

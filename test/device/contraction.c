// A contraction stages its operands. A chain of double multiply-adds also gets
// a second module, for tensor cores.
//
// RUN: %ir "%s" --target=x86_64-linux-gnu -mfma > %t.ll
// RUN: %opt -passes=polylift -disable-output %t.ll \
// RUN:   -polylift-disable=tensor-cores
// RUN: cat %t.ptx/*.ptx | FileCheck %s --implicit-check-not=sm_90
// RUN: %opt -passes=polylift -disable-output %t.ll
// RUN: cat %t.ptx/*-sm_90-*.ptx | FileCheck %s --check-prefix=SM90

// CHECK: .target sm_75
// CHECK-DAG: st.shared
// CHECK-DAG: bar.sync
// CHECK-DAG: ld.shared
// CHECK-DAG: fma.rn.f64

// SM90: .target sm_90
// SM90-DAG: cp.async
// SM90-DAG: mma.sync.aligned.{{.*}}.f64
void product(int n, double c[][n], double a[][n], double b[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

// The baseline image runs on the oldest supported GPU, on any build machine.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output
// RUN: ls %t.ptx | count 1
// RUN: cat %t.ptx/*.ptx | FileCheck %s --implicit-check-not=.local

// CHECK: .target sm_75
// CHECK: .address_size 64
// CHECK: .visible .entry divide_line[[#@LINE+7]]_0(
// CHECK-DAG: %tid.x
// CHECK-DAG: %nctaid.x
// CHECK-DAG: ld.global.nc
// CHECK-DAG: div.rn.f32
// CHECK-DAG: st.global
void divide(int n, float a[][n], float b[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] /= b[i][j];
}

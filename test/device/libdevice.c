// The module includes the libdevice functions that approximate calls use, and
// declares the functions that the runtime translates.
//
// REQUIRES: libdevice
// DEFINE: %{dump} = %opt -passes=polylift -disable-output -polylift-dump=device
// RUN: %ir "%s" -fapprox-func -fno-math-errno | %{dump} 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,APPROXIMATE
// RUN: cat %t.ptx/*.ptx | grep -F '.extern .func' | not grep -v math_fmod
// RUN: %ir "%s" | %{dump} 2>&1 | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: %ir "%s" -fno-math-errno | %{dump} 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,EXACT

double exp(double), fmod(double, double);
float sinf(float);

// The back end cannot lower `llvm.exp`, and lowers `frem` inexactly.
// CHECK: ptx_kernel void @waves_line
// CHECK-DAG: call { double, i32 } @polylift_math_fmod(
// APPROXIMATE-DAG: double @__nv_exp(
// APPROXIMATE-DAG: float @__nv_sinf(
// EXACT-DAG: call { double, i32 } @polylift_math_exp(
// EXACT-DAG: call { float, i32 } @polylift_math_sinf(
void waves(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = exp(a[i]) + fmod(a[i], 0.1) + sinf(a[i]);
}

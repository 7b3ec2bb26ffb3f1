// Only approximate calls use libdevice, and they do not need it.
//
// DEFINE: %{remarks} = %opt -passes=polylift -disable-output %t.ll \
// DEFINE:   -pass-remarks=polylift -pass-remarks-missed=polylift
// RUN: %ir "%s" -fapprox-func -fno-math-errno > %t.ll
// RUN: %{remarks} -polylift-libdevice=%t.missing 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MISSING
// RUN: echo 'not bitcode' > %t.bc
// RUN: %{remarks} -polylift-libdevice=%t.bc 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BROKEN

double exp(double), sqrt(double);

void apply_exp(int n, double *a) {
  // MISSING: :[[@LINE+2]]:3: offloaded
  // BROKEN: :[[@LINE+1]]:3: loop stays on the CPU: cannot read libdevice at
  for (int i = 0; i < n; i++)
    a[i] = exp(a[i]);
}

void apply_sqrt(int n, double *a) {
  // CHECK: :[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    a[i] = sqrt(a[i]);
}

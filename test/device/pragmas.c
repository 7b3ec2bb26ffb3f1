// `#pragma clang fp` holds for its own loop, whatever the command line says.
//
// RUN: %ir "%s" --target=x86_64-linux-gnu -mfma -ffp-contract=off \
// RUN:   | %opt -passes=polylift -disable-output
// RUN: cat %t.ptx/contracts_* | FileCheck %s
// RUN: rm %t.ptx/*
// RUN: %ir "%s" --target=x86_64-linux-gnu -mfma -ffast-math \
// RUN:   | %opt -passes=polylift -disable-output -pass-remarks=polylift 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SUMS

void contracts(int n, double *a, const double *b) {
  // CHECK: .entry contracts_line[[#@LINE+3]]_0
  // CHECK-NOT: mul.rn.f64
  // CHECK: fma.rn.f64
  for (int i = 0; i < n; i++) {
#pragma clang fp contract(fast)
    a[i] += a[i] * b[i];
  }
  // CHECK: .entry contracts_line[[#@LINE+2]]_0
  // CHECK-NOT: fma.
  for (int i = 0; i < n; i++) {
    double product = a[i] * b[i];
    {
#pragma clang fp contract(fast)
      a[i] += product;
    }
  }
}

double sums(int n, const double *a) {
  double any = 0, ordered = 0;
  // SUMS: pragmas.c:[[#@LINE+1]]:3: {{.*}} (1-D reduction)
  for (int i = 0; i < n; i++)
    any += a[i];
  // SUMS: pragmas.c:[[#@LINE+1]]:3: {{.*}} (1-D ordered sum)
  for (int i = 0; i < n; i++) {
#pragma clang fp reassociate(off)
    ordered += a[i];
  }
  return any - ordered;
}

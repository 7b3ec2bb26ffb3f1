// A multiply-add is fused exactly where the host fuses it. PTX's explicit `.rn`
// keeps the driver from fusing the rest.
//
// DEFINE: %{ptx} = %opt -passes=polylift -disable-output \
// DEFINE:   && cat %t.ptx/*.ptx > %t.text && rm %t.ptx/*.ptx
// RUN: %ir "%s" --target=x86_64-linux-gnu | %{ptx}
// RUN: FileCheck %s --check-prefix=UNFUSED < %t.text
// RUN: %ir "%s" --target=x86_64-linux-gnu -ffp-contract=fast | %{ptx}
// RUN: FileCheck %s --check-prefix=UNFUSED < %t.text
// RUN: %ir "%s" --target=x86_64-linux-gnu -mfma -ffp-contract=off | %{ptx}
// RUN: FileCheck %s --check-prefix=UNFUSED < %t.text
// RUN: %ir "%s" --target=x86_64-linux-gnu -mfma | %{ptx}
// RUN: FileCheck %s --check-prefix=FUSED < %t.text

// UNFUSED-NOT: fma.
// UNFUSED: mul.rn.f64
// UNFUSED: add.rn.f64
// UNFUSED-NOT: fma.

// FUSED-NOT: mul.rn.f64
// FUSED: fma.rn.f64
// FUSED-NOT: mul.rn.f64
void axpy(int n, double a, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
}

// LLVM replaces each of these calls by code that rounds differently.
// expect: offload
// flags: -fno-math-errno
#include "../hazards/case.h"
#include <math.h>

static double global_exponent = 2;

// In the baseline, interprocedural optimization makes both exponents constant.
NOINLINE static void raise_values(int n, double *out, const double *a,
                                  double exponent) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(a[i], exponent) - pow(a[i] * 3, global_exponent);
}

// This one stays a variable.
NOINLINE void raise_again(int n, double *out, double exponent) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(out[i], exponent);
}

int main(void) {
  int n = opaque(20011);
  double *a = random_reals(n), *out = NEW(double, 9 * n);
  for (int i = 0; i < n; i++) { // must offload
    double x = fabs(a[i]) * 3, *row = out + 9 * i;
    row[0] = pow(x, 2), row[1] = pow(x, 0.5), row[2] = pow(x, -1);
    row[3] = pow(8, x), row[4] = pow(10, x);
    row[5] = sin(x), row[6] = cos(x);
    row[7] = __builtin_powi(x, -7), row[8] = __builtin_powi(x, i % 21 - 10);
  }
  SHOW(out, 9 * n);
  raise_values(n, out, a, 2);
  raise_again(n, out, 2);
  SHOW(out, n);
}

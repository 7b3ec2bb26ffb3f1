// expect: cpu
// The same loop runs under each of the four rounding modes and gives four
// different results.
#include "case.h"
#include <fenv.h>

// The standard requires this pragma. Many programs omit it; -DNO_FENV_ACCESS
// builds that variant.
#if defined(__clang__) && !defined(NO_FENV_ACCESS)
#pragma STDC FENV_ACCESS ON
#endif

NOINLINE static void ratio(double *out, const double *a, const double *b,
                           int n) {
  for (int i = 0; i < n; i++)
    out[i] = a[i] / (b[i] + 3.0);
}

int main(void) {
  int n = opaque(20011);
  double *a = random_reals(n), *b = random_reals(n), *out = NEW(double, n);
  int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int k = 0; k < 4; k++) {
    CHECK(fesetround(modes[k]) == 0);
    ratio(out, a, b, n);
    CHECK(fesetround(FE_TONEAREST) == 0);
    SHOW(out, n);
  }
  free(a), free(b), free(out);
}

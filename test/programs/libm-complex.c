// Complex arithmetic, including the recovery of infinities from NaNs.
// expect: offload
#include "../hazards/case.h"
#include <complex.h>
#include <math.h>

int main(void) {
  int n = opaque(1009);
  double complex *a = (double complex *)random_reals(2 * n + 2);
  double complex *b = NEW(double complex, n), *c = NEW(double complex, n);
  float complex *d = NEW(float complex, n);
  for (int i = 0; i < n; i++) // must offload
    b[i] = cexp(a[i]) * a[i + 1] / csqrt(a[i] - 0.25) + cabs(a[i]);
  for (int i = 0; i < n; i++) { // must offload
    float complex z = a[i], w = a[i + 1];
    d[i] = cexpf(z) * w / csqrtf(z - 0.25f) + cabsf(z);
  }
  a[5] = __builtin_complex((double)INFINITY, (double)NAN);
  for (int i = 0; i < n; i++) // must offload
    c[i] = a[i] * a[i + 1];
  SHOW(b, n), SHOW(c, n), SHOW(d, n);
}

// Functions that store results through pointers, to variables and to arrays.
// expect: offload
#define _GNU_SOURCE
#include "../hazards/case.h"
#include <math.h>

int main(void) {
  int n = opaque(1009), *exponents = NEW(int, n);
  double *a = random_reals(n), *b = NEW(double, n), *c = NEW(double, n);
  float *d = NEW(float, n);
  for (int i = 0; i < n; i++) { // must offload
    double sine, whole;
    sincos(a[i] * 3, &sine, &b[i]);
    c[i] = frexp(sine, &exponents[i]) + modf(a[i] * 100, &whole) * whole;
  }
  for (int i = 0; i < n; i++) { // must offload
    float sine, cosine, whole;
    int exponent;
    sincosf(a[i] * 9, &sine, &cosine);
    d[i] = frexpf(sine, &exponent) * exponent + modff(cosine * 9, &whole);
  }
  SHOW(b, n), SHOW(c, n), SHOW(d, n), SHOW(exponents, n);
}

// Transcendental functions return the bits of the host's libm.
// expect: offload
#include "../hazards/case.h"
#include <math.h>

int main(void) {
  int n = opaque(1009);
  double *a = random_reals(n);
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    a[i] = lgamma(a[i]) * signgam;
#else
    a[i] = exp(a[i]) + sin(a[i]) * pow(2 + a[i], 1.4) + logf(3 + a[i]);
#endif
  SHOW(a, n);
}

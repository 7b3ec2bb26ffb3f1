// expect: offload
// Subnormal inputs and results must not be flushed to zero in products,
// quotients or conversions.
#include "case.h"
#include <float.h>

int main(void) {
  int n = opaque(10007);
  double *seed = random_reals(n), *wide = NEW(double, n);
  float *narrow = NEW(float, n), *scaled = NEW(float, n);
  float divisor = (float)opaque(7);

  for (int i = 0; i < n; i++) { // must offload
    wide[i] = seed[i] * DBL_MIN / divisor;
    narrow[i] = (float)(seed[i] * FLT_MIN);
  }
  for (int i = 0; i < n; i++) // must offload
    scaled[i] = narrow[i] > 0 ? narrow[i] / divisor : narrow[i] * 1e30f;
  SHOW(wide, n);
  SHOW(narrow, n);
  SHOW(scaled, n);
  free(seed), free(wide), free(narrow), free(scaled);
}

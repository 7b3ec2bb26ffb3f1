// expect: offload
// fmod is exact, and a divide, truncate and subtract is not. Also build this
// with -fno-math-errno.
#include "case.h"
#include <math.h>

int main(void) {
  int n = opaque(10007);
  double *a = random_reals(n), *out = NEW(double, n);
  for (int i = 0; i < n; i++) // must offload
    out[i] = fmod(a[i] * 1e9, 0.1) + fmod(i, 0.1);
  SHOW(out, n);
  free(a), free(out);
}

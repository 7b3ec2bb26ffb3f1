// expect: offload
// The square root of one negative element sets errno, and a loop without one
// leaves errno alone.
#include "case.h"
#include <errno.h>
#include <math.h>

NOINLINE static void roots(double *out, const double *in, int n) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = sqrt(in[i] + 1.0);
}

int main(void) {
  int n = opaque(30011), bad = opaque(12345), seen[2];
  double *in = random_reals(n), *out = NEW(double, n);

  errno = 0;
  roots(out, in, n);
  seen[0] = errno;
  SHOW(out, n);

  in[bad] = -5.0;
  errno = 0;
  roots(out, in, n);
  seen[1] = errno;
  out[bad] =
      isnan(out[bad]) ? -1.0 : -2.0; // Keeps the NaN payload out of the hash.
  SHOW(out, n);
  printf("errno clear %d, then EDOM %d\n", seen[0] == 0, seen[1] == EDOM);
  free(in), free(out);
}

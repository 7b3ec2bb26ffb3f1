// fmin and fmax choose between +0 and -0 as the host does.
// expect: offload
#include "../hazards/case.h"

#include <math.h>

NOINLINE static void clip(int n, double *out, const double *a,
                          const double *b) {
  for (int i = 0; i < n; i++) { // must offload
    out[4 * i] = fmax(a[i], b[i]);
    out[4 * i + 1] = fmin(a[i], b[i]);
    out[4 * i + 2] = fmin(a[i], 0.0);
    out[4 * i + 3] = fmax(-0.0, b[i]);
  }
}

static double *zeros_and_worse(int n) {
  const double values[] = {0.0, -0.0, -1, NAN};
  double *a = random_reals(n);
  const unsigned *picks = random_uints(n);
  for (int i = 0; i < n; i++) // must offload
    a[i] = values[picks[i] / 7 % 4];
  return a;
}

int main(void) {
  int n = opaque(2501);
  double *out = random_reals(4 * n);
  clip(n, out, zeros_and_worse(n), zeros_and_worse(n));
  SHOW(out, 4 * n);
}

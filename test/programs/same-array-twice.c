// The output is also an input, element for element.
// expect: offload
#include "../hazards/case.h"

NOINLINE void add(double *w, const double *x, const double *y, int n) {
  for (int i = 0; i < n; i++) // must offload
    w[i] = 0.5 * x[i] + y[i];
}

int main(void) {
  int n = opaque(3001);
  double *w = random_reals(n + 1);
#ifdef NEAR_MISS
  add(w + opaque(1), w, random_reals(n), n);
#else
  add(w + opaque(0), w, random_reals(n), n);
#endif
  SHOW(w, n + 1);
}

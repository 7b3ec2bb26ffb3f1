// expect: offload
// A time loop swaps its two buffers, so a device copy must follow the address
// and not the variable.
#include "case.h"

int main(void) {
  int n = opaque(20011), steps = opaque(15);
  double *now = random_reals(n), *next = random_reals(n);

  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) // must offload
      next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3.0;
    opaque(t); // Keeps the time loop on the host.
    double *old = now;
    now = next;
    next = old;
  }
  SHOW(now, n);
  SHOW(next, n);
  free(now), free(next);
}

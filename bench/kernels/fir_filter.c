// A long signal through a filter of many taps.
#include "kernel.h"

static void kernel(int n, int taps, real *out, const real *in,
                   const real *weight) {
  for (int i = 0; i < n; i++) {
    real sum = 0;
    for (int t = 0; t < taps; t++)
      sum += weight[t] * in[i + t];
    out[i] = sum;
  }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 2003, 1000003, 20000003),
      taps = pick_size(argc, argv, 9, 63, 255);
  real *in = random_array(n + taps, 1), *weight = random_array(taps, 1),
       *out = random_array(n, 1);
  start_timer();
  kernel(n, taps, out, in, weight);
  finish(out, n, 2.0 * n * taps, 2.0 * n);
}

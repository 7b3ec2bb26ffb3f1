// Scratch space declared outside the loop, which each iteration fills.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void filter(double *out, const double *in, int n) {
  double window[5] = {0};
  for (int i = 0; i < n; i++) { // must offload
#ifdef NEAR_MISS
    window[4] = window[4] * 0.5 + in[i];
#else
    window[4] = in[i];
#endif
    for (int k = 0; k < 4; k++)
      window[k] = in[i + k] * window[4];
    out[i] = window[i % 4] - window[1] + window[4];
  }
}

int main(void) {
  int n = opaque(3001);
  double *out = random_reals(n);
  filter(out, random_reals(n + 4), n);
  SHOW(out, n);
}

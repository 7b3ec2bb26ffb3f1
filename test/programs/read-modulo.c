// Periodic neighbours and coarsening, with % and / in subscripts.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void blend(double *out, const double *in, int n, int ratio) {
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    out[i] = out[(i + n - 1) % n] * 0.5 + in[i / ratio];
#else
    out[i] = in[(i + n - 1) % n] - in[(i + 1) % n] + in[i / ratio];
#endif
}

int main(void) {
  int n = opaque(5003);
  double *out = random_reals(n);
  blend(out, random_reals(n), n, opaque(3));
  SHOW(out, n);
}

// The pragma asserts that the indices are distinct.
// expect: offload
// flags: -fopenmp-simd
#include "../hazards/case.h"

NOINLINE static void permute(double *out, const double *in, const int *to,
                             int n) {
#ifdef NEAR_MISS
#pragma omp simd safelen(4)
  for (int i = 0; i < n; i++)
    out[to[i] + 4] = out[to[i]] * 0.5 + in[i];
#else
#pragma omp simd
  for (int i = 0; i < n; i++) // must offload
    out[n - 1 - to[i]] = in[i];
#endif
}

int main(void) {
  int n = opaque(3001), *to = NEW(int, n);
  for (int i = 0; i < n; i++)
    to[i] = opaque(i);
  double *out = random_reals(n + 4);
  permute(out, random_reals(n), to, n);
  SHOW(out, n);
}

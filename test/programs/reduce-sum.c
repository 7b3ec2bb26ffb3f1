// The sum keeps the source order's bits.
// expect: offload
#include "../hazards/case.h"

NOINLINE static double total(const double *a, int n) {
  double sum = 0.1;
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    sum += a[i] * (sum > 0 ? 0.5 : 2);
#else
    sum += a[i];
#endif
  return sum;
}

int main(void) {
  int n = opaque(20011);
  printf("%a\n", total(random_reals(n), n));
}

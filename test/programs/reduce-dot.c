// Several sums in one loop, one of them fused where the host fuses.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void dots(double *a, const double *b, int n) {
  double ab = 0;
  float squares = 0;
  for (int i = 0; i < n; i++) { // must offload
    ab += a[i] * b[i];
    squares += (float)b[i] * (float)b[i];
#ifdef NEAR_MISS
    a[i + 1] = ab;
#endif
  }
  printf("%a %a\n", ab, squares);
}

int main(void) {
  int n = opaque(9001);
  dots(random_reals(n + 1), random_reals(n), n);
}

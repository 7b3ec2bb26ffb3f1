// expect: offload
// One loop is called with disjoint, identical and overlapping pointers, and
// only some calls are parallel.
#include "case.h"

NOINLINE static void step(unsigned *dst, const unsigned *src, int n) {
  for (int i = 0; i < n; i++) // must offload
    dst[i] = src[i] * 3 + 1;
}

int main(void) {
  int n = opaque(20011);
  unsigned *a = random_uints(2 * n);
  // Adjacent, identical, one ahead, a single shared element, and far ahead.
  int gaps[] = {n, 0, 1, n - 1, 4099};
  for (int k = 0; k < 5; k++) {
    step(a + opaque(gaps[k]), a, n);
    SHOW(a, 2 * n);
    step(a, a + opaque(gaps[k]), n);
    SHOW(a, 2 * n);
  }
  free(a);
}

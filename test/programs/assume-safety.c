// The pragma asserts that the indices are distinct.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void update(double *a, const int *where, int n) {
#ifndef NEAR_MISS
#pragma clang loop vectorize(assume_safety)
#endif
  for (int i = 0; i < n; i++) // must offload
    a[where[i]] = a[where[i]] * 0.5 + i;
}

int main(void) {
  int n = opaque(3001), *where = NEW(int, n);
  for (int i = 0; i < n; i++)
    where[i] = opaque(i) * 7 % n;
#ifdef NEAR_MISS
  where[2000] = where[3];
#endif
  double *a = random_reals(n);
  update(a, where, n);
  SHOW(a, n);
}

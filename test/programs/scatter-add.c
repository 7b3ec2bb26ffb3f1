// Integer values are added at indices read from memory.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void scatter(long *sums, const int *where, const unsigned *a,
                             int n) {
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    sums[where[i]] = sums[where[i]] / 2 + a[i];
#else
    sums[where[i]] += a[i];
#endif
}

int main(void) {
  int n = opaque(9001), *where = NEW(int, n);
  static long sums[500];
  for (int i = 0; i < n; i++)
    where[i] = rnd() % 500;
  scatter(sums, where, random_uints(n), n);
  SHOW(sums, 500);
}

// Writes through an index list need no annotation. A list that gains a
// duplicate between two calls must still give the serial result.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void relax(double *level, const double *source, const int *list,
                           int n) {
  for (int i = 0; i < n; i++) // must offload
    level[list[i]] = 0.5 * level[list[i]] + source[i] * level[list[i]];
}

int main(void) {
  int size = opaque(4001), n = opaque(2503), *list = NEW(int, n);
  double *level = random_reals(size), *source = random_reals(n);
  for (int i = 0; i < n; i++)
    list[i] = opaque(i * 37 % size);
#ifdef NEAR_MISS
  list[n - 1] = list[3];
#endif
  for (int step = 0; step < opaque(5); step++) {
    if (step == 3)
      list[700] = list[701];
    relax(level, source, list, n);
  }
  SHOW(level, size);
}

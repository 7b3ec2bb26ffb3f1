// Each row depends on the previous one, so every level has one iteration.
// expect: cpu
#include "../hazards/case.h"

NOINLINE static void substitute(double *x, const int *previous, int n) {
  for (int i = 0; i < n; i++)
    x[i] = 0.5 * x[i] + x[previous[i]];
}

int main(void) {
  int n = opaque(2001), *previous = NEW(int, n);
  double *x = random_reals(n);
  for (int i = 0; i < n; i++)
    previous[i] = opaque(i ? i - 1 : 0);
  substitute(x, previous, n);
  SHOW(x, n);
}

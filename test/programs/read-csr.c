// A sparse product, with some empty rows.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void multiply(double *y, const int *start, const int *column,
                              const double *value, const double *x, int n) {
  for (int i = 0; i < n; i++) { // must offload
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

int main(void) {
  int n = opaque(1201), *start = NEW(int, n + 1), *column = NEW(int, 8 * n);
  start[0] = 0;
  for (int i = 0; i < n; i++) {
    start[i + 1] = start[i] + rnd() % 8;
    for (int k = start[i]; k < start[i + 1]; k++)
      column[k] = rnd() % n;
  }
  double *x = random_reals(n), *y = random_reals(n);
#ifdef NEAR_MISS
  y = x;
#endif
  multiply(y, start, column, random_reals(8 * n), x, n);
  SHOW(y, n);
}

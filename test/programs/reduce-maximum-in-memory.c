// A maximum that is stored through a pointer only when it grows.
// expect: offload
#include "../hazards/case.h"
#include <math.h>

NOINLINE static double measure(const double *a, int rows, int columns,
                               double *maximum) {
  double sum = 0;
  for (int i = 0; i < rows; i++) // must offload
    for (int j = 0; j < columns; j++) {
      double magnitude = fabs(a[i * columns + j]);
      sum += magnitude * magnitude;
      if (magnitude > *maximum)
        *maximum = magnitude;
    }
  return sum;
}

int main(void) {
  static const double read_only_limit = 2;
  int rows = opaque(61), columns = opaque(83);
  double *a = random_reals(rows * columns), maximum = 0;
  double sums[] = {measure(a, rows, columns, &maximum),
                   measure(a, rows, columns, (double *)&read_only_limit),
                   measure(a, rows, columns, a + 700)};
  SHOW(sums, 3), SHOW(&maximum, 1), SHOW(a, rows * columns);
}

// Variables that carry only an earlier iteration's value or index, or that
// repeat with a short period.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define PREVIOUS_SOURCE a
#else
#define PREVIOUS_SOURCE b
#endif

NOINLINE static double average(double *a, const double *b, int n) {
  double previous = 0.25;
  for (int i = 0; i < n; i++) { // must offload
    a[i] = 0.5 * (b[i] + previous);
    previous = PREVIOUS_SOURCE[i] * 3;
  }
  return previous;
}

NOINLINE static void smooth_periodic(double *a, const double *b, size_t n) {
  size_t first = n - 1, second = n - 2;
  for (size_t i = 0; i < n; i++) { // must offload
    a[i] = b[i] + PREVIOUS_SOURCE[first] * PREVIOUS_SOURCE[second];
    second = first;
    first = i;
  }
}

NOINLINE static void filter(double *a, const double *b, const double *end) {
  double x = 1, y = 2;
  for (; b != end; a++, b++) { // must offload
    *a = *b + 0.5 * x + 0.25 * y;
    y = x;
    x = *PREVIOUS_SOURCE;
  }
}

#ifndef NEAR_MISS
NOINLINE static void differentiate_rows(double *a, const double *b, int rows,
                                        int columns) {
  for (int i = 0; i < rows; i++) { // must offload
    double left = 0;
    for (int j = columns - 1; j >= 0; j--) {
      double here = b[i * columns + j];
      a[i * columns + j] = here - left;
      left = here;
    }
  }
}

NOINLINE static float alternate(double *a, const double *b, int n, float sign) {
  float position = 1;
  for (int i = 0; i < n; i++) { // must offload
    a[i] = sign * b[i] + position;
    sign = -sign;
    position += 0.25f;
  }
  return sign * position;
}
#endif

int main(void) {
  int n = opaque(1501);
  double *a = random_reals(n), *b = random_reals(n);
  double last = average(a, b, n);
  SHOW(a, n), SHOW(&last, 1);
  smooth_periodic(a, b, n);
  SHOW(a, n);
  filter(a, b, b + n);
  SHOW(a, n);
#ifndef NEAR_MISS
  differentiate_rows(a, b, opaque(31), opaque(43));
  SHOW(a, n);
  last = alternate(a, b, n, opaque(3));
  SHOW(a, n), SHOW(&last, 1);
  last = average(a, a, n) + average(a + 1, a, n - 1) + average(a, b, 0);
  SHOW(a, n), SHOW(&last, 1);
#endif
}

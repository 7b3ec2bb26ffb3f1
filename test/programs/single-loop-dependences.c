// Single loops with a dependence that splitting, distribution, a snapshot or
// strip-mining satisfies.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define OR_PREVIOUS(index) (i - 1)
#else
#define OR_PREVIOUS(index) (index)
#endif

double work[2100], *window;

NOINLINE static double smooth_in_place(double *a, int n) {
  double previous = 0.5;
  for (int i = 1; i < n; i++) { // must offload
    double old = a[OR_PREVIOUS(i)];
    a[i] = 0.5 * (old + previous);
    previous = old;
  }
  return previous;
}

NOINLINE static void add_middle(double *a, const double *b, int n) {
  for (int i = 1; i < n; i++) // must offload
    a[i] = a[OR_PREVIOUS(n / 2)] * b[i] + 1;
}

NOINLINE static void add_mirrored(double *a, double *b, int n) {
  for (int i = 1; i < n; i++) { // must offload
    double sum = a[OR_PREVIOUS(n - 1 - i)] * b[i];
    a[i] = sum - 1;
    b[i] = sum;
  }
}

NOINLINE static void add_lagged(double *a, const double *b, int n) {
  for (int i = 100; i < n; i++) // must offload
    a[i] = a[OR_PREVIOUS(i - 100)] * a[i - 70] + b[i];
}

#ifndef NEAR_MISS
NOINLINE static void multiply_pairs(double *a, int n) {
  for (int i = 0; i < n - 2; i += 2) { // must offload
    a[i] = a[i + 1] * a[i];
    a[i + 1] = a[i + 2] * a[i + 1];
  }
}

NOINLINE static void forward_by_sign(double *a, const double *b, double *c,
                                     int n) {
  for (int i = 0; i < n - 1; i++) // must offload
    if (b[i] >= 0)
      a[i] = c[i] + b[i];
    else
      c[i + 1] = a[i] * b[i];
}

NOINLINE static void shift(double *a, const double *b, int distance, int n) {
  for (int i = 0; i < n; i++) // must offload
    a[i] = a[i + distance] + b[i];
}

NOINLINE static void shift_window(const double *b, int n, int is_set) {
  if (is_set)
    window = work + 4;
  for (int i = 0; i < n; i++) // must offload
    window[i] = work[i + 8] + b[i];
}
#endif

int main(void) {
  int n = opaque(2001);
  double *a = random_reals(n), *b = random_reals(n), *c = random_reals(n);
  for (int length = n; length > 0; length = length / 3 - 1) {
    double last = smooth_in_place(a, length);
    add_middle(a, b, length);
    add_mirrored(a, c, length);
    add_lagged(c, b, length);
    SHOW(a, n), SHOW(c, n), SHOW(&last, 1);
  }
#ifndef NEAR_MISS
  multiply_pairs(a, n);
  forward_by_sign(a, b, c, n);
  shift(a + 5, b, opaque(3), n - 10);
  shift(a + 5, b, opaque(-3), n - 10);
  SHOW(a, n), SHOW(c, n);
  shift_window(b, n, opaque(1));
  window = work + opaque(9);
  shift_window(b, n, opaque(0));
  SHOW(work, 2100);
#endif
}

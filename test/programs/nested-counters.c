// Counters that inner loops advance, and packed triangular matrices.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define PREVIOUS(element) ((element) / 2)
#else
#define PREVIOUS(element) 0
#endif

NOINLINE static int flatten(double *a, const double *b, int rows, int columns) {
  int k = 1;
  for (int i = 0; i < rows; i++) // must offload
    for (int j = 0; j < columns; j++, k++)
      a[k] = b[i] * b[j] + PREVIOUS(a[k - 1]);
  return k;
}

NOINLINE static int pack_lower(double *a, const double *b, int n) {
  int k = 1;
  for (int i = 0; i < n; i++) // must offload
    for (int j = 0; j <= i; j++, k++)
      a[k] = b[i] - b[j] + PREVIOUS(a[k - 1]);
  return k;
}

NOINLINE static double *pack_upper(double *a, const double *b, long n) {
  for (long i = 0; i < n; i++) // must offload
    for (long j = i; j < n; j++, a++)
      *a = b[i] / b[j] + PREVIOUS(a[-1]);
  return a;
}

#ifndef NEAR_MISS
NOINLINE static void scale_lower(double *a, const double *b, int n) {
  for (int i = 0; i < n; i++) // must offload
    for (int j = 0; j <= i; j++)
      a[i * (i + 1) / 2 + j] *= b[j];
}

NOINLINE static void add_by_columns(double *a, const double *b, int n) {
  for (int i = 0; i < n; i++) { // must offload
    int k = i * (i + 1) / 2 + i;
    for (int j = i; j < n; j++) {
      a[k] += b[j * n + i];
      k += j + 1;
    }
  }
}

// Each row overwrites the start of the next.
NOINLINE static void overrun_rows(double *a, const double *b, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i + 1; j++)
      a[i * (i + 1) / 2 + j] = a[i * (i + 1) / 2 + j] * 0.5 + b[i];
}
#endif

int main(void) {
  int n = opaque(57), size = n * n + 1;
  double *a = random_reals(size), *b = random_reals(size);
  show_hash("count", flatten(a, b, n, opaque(41)));
  SHOW(a, size);
  show_hash("count", pack_lower(a, b, n));
  SHOW(a, size);
  show_hash("count", pack_upper(a + 1, b, n) - a);
  SHOW(a, size);
#ifndef NEAR_MISS
  show_hash("count", flatten(a, b, n, opaque(-2)));
  scale_lower(a, b, n);
  add_by_columns(a, b, n);
  overrun_rows(a, b, n);
  SHOW(a, size);
#endif
}

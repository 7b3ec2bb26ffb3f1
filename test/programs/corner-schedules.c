// Nests whose schedules can give non-integer thread or tile coordinates.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void prolong(int steps, int n, unsigned *fine, unsigned *y) {
  for (int step = 0; step < steps; step++) { // must offload
    for (int i = 0; i < n; i++)
      fine[2 * i] = y[2 * i] * 3 + 1;
    for (int j = 0; j < 2 * n; j++)
      y[j] = fine[j] + 5;
  }
}

NOINLINE static void strided_paths(int n, int width, unsigned *a) {
  for (int k = 0; k < n; k++) // must offload
    for (int i = 0; i < n; i += 3)
      for (int j = 0; j < n; j++)
        a[i * width + j] += a[i * width + k] + a[k * width + j];
}

NOINLINE static void strided_elimination(int n, int width, unsigned *a) {
  for (int i = 0; i < n; i += 3) // must offload
    for (int j = 0; j <= i; j++) {
      for (int k = 0; k < j; k++)
        a[i * width + j] -= a[i * width + k] * a[k * width + j];
      a[i * width + j] -= a[j * width + j];
    }
}

NOINLINE static void running_scratch(int n, double (*a)[64], double *y) {
  double scratch[64];
  for (int i = 0; i < n; i++) { // must offload
    scratch[0] = a[i][0];
    for (int j = 1; j < 64; j++)
      scratch[j] = scratch[j - 1] * 0.5 + a[i][j];
    y[i] = scratch[63] - scratch[31];
  }
}

// Its first element is aligned to 16 bytes, but not that of each thread's copy.
double odd_scratch[35];
NOINLINE static void mirrored(int n, const double *a, double (*y)[35]) {
  for (int i = 0; i < n; i++) { // must offload
    odd_scratch[0] = a[i];
    odd_scratch[1] = -a[i];
    for (int j = 2; j < 35; j++)
      odd_scratch[j] = a[i] * j;
    for (int j = 0; j < 35; j++)
      y[i][j] = odd_scratch[34 - j] + odd_scratch[j];
  }
}

int main(void) {
  int n = opaque(20);
  unsigned *a = random_uints(n * 21), *b = random_uints(2 * n);
  double *x = random_reals(n * 64), *y = random_reals(n * 35);
  prolong(opaque(3), n, a, b);
  SHOW(b, 2 * n);
  strided_paths(n, opaque(21), a);
  SHOW(a, n * 21);
  strided_elimination(n, opaque(21), a);
  SHOW(a, n * 21);
  running_scratch(n, (void *)x, y);
  SHOW(y, n);
  mirrored(n, x, (void *)y);
  SHOW(y, n * 35);
  SHOW(odd_scratch, 35);
}

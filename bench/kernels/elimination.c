// Gaussian elimination without pivoting, carrying a right-hand side.
#include "kernel.h"

static void kernel(int n, real *a, real *b) {
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      real factor = a[i * n + k] / a[k * n + k];
      for (int j = k + 1; j < n; j++)
        a[i * n + j] -= factor * a[k * n + j];
      b[i] -= factor * b[k];
    }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 45, 701, 3001);
  real *a = dominant_matrix(n), *b = random_array(n, 1);
  start_timer();
  kernel(n, a, b);
  finish(b, n, 2.0 / 3 * n * n * n, 2.0 * n * n);
}

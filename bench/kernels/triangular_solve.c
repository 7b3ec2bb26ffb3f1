// Back substitution for many right-hand sides.
#include "kernel.h"

static void kernel(int n, int sides, const real *upper, real *x) {
  for (int i = n - 1; i >= 0; i--)
    for (int side = 0; side < sides; side++) {
      real sum = x[i * sides + side];
      for (int k = n - 1; k > i; k--)
        sum -= upper[i * n + k] * x[k * sides + side];
      x[i * sides + side] = sum / upper[i * n + i];
    }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 39, 601, 2503), sides = n / 2 | 1;
  long count = (long)n * sides;
  real *upper = dominant_matrix(n), *x = random_array(count, 1);
  start_timer();
  kernel(n, sides, upper, x);
  finish(x, count, (double)count * n, 0.5 * n * n + 2.0 * count);
}

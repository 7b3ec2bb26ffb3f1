// Many tridiagonal systems, each along one row: a line sweep.
#include "kernel.h"

static void kernel(int systems, int n, real *x, real *upper,
                   const real *lower) {
  for (int s = 0; s < systems; s++) {
    for (int i = 1; i < n; i++) {
      real inverse = 1 / (4 - lower[s * n + i] * upper[s * n + i - 1]);
      upper[s * n + i] *= inverse;
      x[s * n + i] =
          (x[s * n + i] - lower[s * n + i] * x[s * n + i - 1]) * inverse;
    }
    for (int i = n - 2; i >= 0; i--)
      x[s * n + i] -= upper[s * n + i] * x[s * n + i + 1];
  }
}

int main(int argc, char **argv) {
  int systems = pick_size(argc, argv, 67, 4099, 30011),
      n = pick_size(argc, argv, 45, 511, 1001);
  long count = (long)systems * n;
  real *x = random_array(count, 1), *upper = random_array(count, 1),
       *lower = random_array(count, 1);
  start_timer();
  kernel(systems, n, x, upper, lower);
  finish(x, count, 9.0 * count, 5.0 * count);
}

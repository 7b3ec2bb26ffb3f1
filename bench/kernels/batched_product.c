// Many independent matrix products.
#include "kernel.h"

static void kernel(int batches, int n, real *c, const real *a, const real *b) {
  for (int batch = 0; batch < batches; batch++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        real sum = 0;
        for (int k = 0; k < n; k++)
          sum += a[(batch * n + i) * n + k] * b[(batch * n + k) * n + j];
        c[(batch * n + i) * n + j] = sum;
      }
}

int main(int argc, char **argv) {
  int batches = pick_size(argc, argv, 3, 61, 203),
      n = pick_size(argc, argv, 23, 131, 387);
  long count = (long)batches * n * n;
  real *a = random_array(count, 1), *b = random_array(count, 1),
       *c = random_array(count, 1);
  start_timer();
  kernel(batches, n, c, a, b);
  finish(c, count, 2.0 * count * n, 3.0 * count);
}

// The shortest two-leg routes: a matrix product over (min, +).
#include "kernel.h"

static void kernel(int n, real *best, const real *first, const real *second) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) {
        real route = first[i * n + k] + second[k * n + j];
        best[i * n + j] = route < best[i * n + j] ? route : best[i * n + j];
      }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 37, 611, 2701);
  long count = (long)n * n;
  real *best = random_array(count, 1), *first = random_array(count, 1),
       *second = random_array(count, 1);
  start_timer();
  kernel(n, best, first, second);
  finish(best, count, 2.0 * count * n, 4.0 * count);
}

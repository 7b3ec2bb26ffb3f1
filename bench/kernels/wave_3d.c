// The wave equation, with a sixth-order stencil in three dimensions.
#include "kernel.h"

enum { REACH = 3, STEPS = 10 };

static void kernel_step(int n, real *next, const real *now, const real *speed) {
  static const real weight[] = {-49.0 / 6, 1.5, -0.15, 1.0 / 90};
  for (int i = REACH; i < n - REACH; i++)
    for (int j = REACH; j < n - REACH; j++)
      for (int k = REACH; k < n - REACH; k++) {
        int at = (i * n + j) * n + k;
        real sum = weight[0] * now[at];
        for (int d = 1; d <= REACH; d++)
          sum += weight[d] *
                 (now[at - d] + now[at + d] + now[at - d * n] +
                  now[at + d * n] + now[at - d * n * n] + now[at + d * n * n]);
        next[at] = 2 * now[at] - next[at] + speed[at] * sum;
      }
}

static void kernel(int n, real *a, real *b, const real *speed) {
  for (int step = 0; step < STEPS; step += 2) {
    kernel_step(n, b, a, speed);
    kernel_step(n, a, b, speed);
  }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 17, 123, 331);
  long count = (long)n * n * n;
  real *a = random_array(count, 1), *b = random_array(count, 1),
       *speed = random_array(count, 0.1);
  start_timer();
  kernel(n, a, b, speed);
  finish(a, count,
         26.0 * STEPS * (n - 2 * REACH) * (n - 2 * REACH) * (n - 2 * REACH),
         5.0 * count);
}

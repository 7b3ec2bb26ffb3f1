// An option's price, by walking a binomial tree backwards: many short steps.
#include "kernel.h"

static void kernel(int n, real *value, const real *payoff) {
  for (int level = n - 2; level >= 0; level--)
    for (int i = 0; i <= level; i++) {
      real held = (real)0.499 * value[(level + 1) * n + i] +
                  (real)0.5 * value[(level + 1) * n + i + 1];
      real exercised = payoff[2 * i + n - level];
      value[level * n + i] = held > exercised ? held : exercised;
    }
}

int main(int argc, char **argv) {
  int n = pick_size(argc, argv, 61, 1501, 6007);
  long count = (long)n * n;
  real *value = random_array(count, 1), *payoff = random_array(2L * n, 0.6);
  start_timer();
  kernel(n, value, payoff);
  finish(value, count, 2.0 * count, 0.5 * count);
}

// A loop of 24 elements, called many times. Usage: short_loop CALLS
#include "../support/support.h"

__attribute__((noinline)) void blend(double *to, const double *from,
                                     int count) {
  for (int i = 0; i < count; i++)
    to[i] = 0.5 * to[i] + from[i];
}

int main(int argc, char **argv) {
  int calls = positive_argument(argc, argv, 1, 1 << 30);
  volatile int count = 24; // Hidden from the optimiser.
  double *to = allocate(count, sizeof *to);
  double *from = allocate(count, sizeof *from);
  for (int i = 0; i < count; i++)
    from[i] = random_unit();
  for (int call = 0; call < calls; call++)
    blend(to, from, count);
  print_digest(to, count * sizeof *to);
}

#include "../support/support.h"
#include "fluid.h"

#include <stdio.h>

int main(int argc, char **argv) {
  int width = positive_argument(argc, argv, 1, LARGEST_WIDTH),
      steps = positive_argument(argc, argv, 2, 1 << 24);
  struct field now = new_blast(width), next = new_blast(width);
  double time = 0;
  // The first step is untimed, since a GPU starts up during it.
  for (int step = 0; step <= steps; step++) {
    if (step == 1)
      start_timer();
    wrap_halo(&now);
    double dt = COURANT / fastest_signal(&now);
    advance(&next, &now, dt);
    struct field old = now;
    now = next;
    next = old;
    time += dt;
    if (step % REPORT_EVERY == 0)
      printf("step %d: time %.17g\n", step, time);
  }
  stop_timer();
  print_field(&now);
}

// Under auto, the remaining trip count decides whether the driver starts.
// RUN: %cc -O2 %s -o %t
//
// A long loop starts the driver within its first few hundred iterations.
// RUN: %sim POLYLIFT_STATS=%t.json %t 1000000 400
// RUN: %stats %t.json 'startup_seconds > 0'
//
// A loop whose missed savings reach the offload threshold shortly before it
// ends never starts the driver.
// RUN: %sim POLYLIFT_STATS=%t.json %t 2000 2000
// RUN: %stats %t.json 'startup_seconds == 0'
//
// With an unknown trip count, both results are reversed.
// RUN: %cc -O2 -DUNCOUNTED %s -o %t
// RUN: %sim POLYLIFT_STATS=%t.json %t 1000000 400
// RUN: %stats %t.json 'startup_seconds == 0'
// RUN: %sim POLYLIFT_STATS=%t.json %t 2000 1400
// RUN: %stats %t.json 'startup_seconds > 0'
#include "Inputs/cases.h"

enum { COUNT = 40000 };

static int steps_until_exit;

NOINLINE static void advance(double *to, const double *from) {
  smooth(to, from, COUNT);
  if (--steps_until_exit == 0)
    exit(0);
}

int main(int argc, char **argv) {
  int steps = atoi(argv[1]);
  steps_until_exit = atoi(argv[2]);
  double *grids[] = {create_random_array(COUNT, 1),
                     create_random_array(COUNT, 2)};
#ifdef UNCOUNTED
  for (int t = 0; opaque(t < steps); t++)
#else
  for (int t = 0; t < steps; t++)
#endif
    advance(grids[t % 2], grids[1 - t % 2]);
}

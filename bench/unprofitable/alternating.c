// A parallel loop that takes turns with a serial pass over the same array.
// Usage: alternating ELEMENTS STEPS
#include "../support/support.h"

#include <stdio.h>

int main(int argc, char **argv) {
  int count = positive_argument(argc, argv, 1, 1 << 30),
      steps = positive_argument(argc, argv, 2, 1 << 24);
  double *values = allocate(count, sizeof *values);
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < count; i++)
      values[i] = 0.5 * values[i] + step;
    for (int i = 1; i < count; i++)
      values[i] += 0.25 * values[i - 1];
  }
  printf("last: %.17g\n", values[count - 1]);
}

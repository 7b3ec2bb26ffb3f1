// One pass over an array. Usage: single_pass MEGABYTES
#include "../support/support.h"

#include <stdio.h>

int main(int argc, char **argv) {
  int count = positive_argument(argc, argv, 1, 8000) * 125000;
  double *values = allocate(count, sizeof *values), sum = 0;
  for (int i = 0; i < count; i++)
    values[i] = i % 1000;
  for (int i = 0; i < count; i++)
    sum += 3 * values[i] + 1;
  printf("sum: %.17g\n", sum);
}

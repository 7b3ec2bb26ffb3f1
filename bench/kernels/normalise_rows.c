// Gives each row of a matrix zero mean and unit variance.
#include "kernel.h"

#include <tgmath.h>

static void kernel(int rows, int columns, real *a) {
  for (int i = 0; i < rows; i++) {
    real mean = 0, variance = 0;
    for (int j = 0; j < columns; j++)
      mean += a[i * columns + j];
    mean /= columns;
    for (int j = 0; j < columns; j++)
      variance += (a[i * columns + j] - mean) * (a[i * columns + j] - mean);
    real scale = 1 / sqrt(variance / columns);
    for (int j = 0; j < columns; j++)
      a[i * columns + j] = (a[i * columns + j] - mean) * scale;
  }
}

int main(int argc, char **argv) {
  int rows = pick_size(argc, argv, 71, 3001, 20011),
      columns = pick_size(argc, argv, 53, 1023, 2049);
  long count = (long)rows * columns;
  real *a = random_array(count, 1);
  start_timer();
  kernel(rows, columns, a);
  finish(a, count, 6.0 * count, 2.0 * count);
}

// The table of best local alignments of two signals.
#include "kernel.h"

static real larger(real a, real b) { return a > b ? a : b; }

static void kernel(int rows, int columns, real *score, const real *a,
                   const real *b) {
  for (int i = 1; i < rows; i++)
    for (int j = 1; j < columns; j++) {
      real match = (real)0.25 - larger(a[i] - b[j], b[j] - a[i]);
      real gap =
          larger(score[(i - 1) * columns + j], score[i * columns + j - 1]) -
          (real)0.125;
      score[i * columns + j] =
          larger(larger(score[(i - 1) * columns + j - 1] + match, gap), 0);
    }
}

int main(int argc, char **argv) {
  int rows = pick_size(argc, argv, 67, 1501, 7001), columns = rows + 18;
  long count = (long)rows * columns;
  real *score = random_array(count, 0), *a = random_array(rows, 1),
       *b = random_array(columns, 1);
  start_timer();
  kernel(rows, columns, score, a, b);
  finish(score, count, 9.0 * count, count);
}

// expect: offload
// Two entries of a double** table point at the same row, so the outer loop only
// looks parallel.
#include "case.h"

NOINLINE static void relax(double **rows, const double *bias, int height,
                           int width) {
  for (int i = 0; i < height; i++) // must offload
    for (int j = 0; j < width; j++)
      rows[i][j] = (rows[i][j] + bias[i]) * 0.75;
}

int main(void) {
  int height = opaque(131), width = opaque(257);
  double *cells = random_reals(height * width), *bias = random_reals(height);
  double **rows = NEW(double *, height);
  for (int i = 0; i < height; i++)
    rows[i] = cells + opaque(height - 1 - i) * width;

  relax(rows, bias, height, width);
  SHOW(cells, height * width);

  rows[opaque(97)] = rows[opaque(3)];
  relax(rows, bias, height, width);
  SHOW(cells, height * width);
  free(rows), free(bias), free(cells);
}

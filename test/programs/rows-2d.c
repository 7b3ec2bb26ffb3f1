// Each row is its own allocation.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void add(double **a, double **b, int rows, int columns) {
  for (int i = 1; i < rows; i++) // must offload
    for (int j = 0; j < columns; j++)
      a[i][j] = a[i][j] * 0.5 + b[i - 1][j] + b[i][j];
}

static double **matrix(int rows, int columns) {
  double **table = NEW(double *, rows);
  for (int i = 0; i < rows; i++)
    table[i] = random_reals(columns);
  return table;
}

int main(void) {
  int rows = opaque(37), columns = opaque(53);
  double **a = matrix(rows, columns), **b = matrix(rows, columns);
#ifdef NEAR_MISS
  a[30] = a[2];
#endif
  add(a, b, rows, columns);
  for (int i = 0; i < rows; i++)
    SHOW(a[i], columns);
}

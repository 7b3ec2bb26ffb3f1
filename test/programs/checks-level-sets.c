// Sparse sweeps: Gauss-Seidel in both directions on rows that are allocated one
// by one, and a triangular solve by columns.
// expect: offload
#include "../hazards/case.h"

struct matrix {
  int row_count, *lengths, **columns;
  double **values;
};

NOINLINE static void smooth(const struct matrix *a, const double *b,
                            double *x) {
  for (int i = 0; i < a->row_count; i++) { // must offload as levels
    double sum = b[i];
    for (int j = 0; j < a->lengths[i]; j++)
      sum -= a->values[i][j] * x[a->columns[i][j]];
    x[i] = 0.25 * (sum + x[i]);
  }
  for (int i = a->row_count - 1; i >= 0; i--) { // must offload as levels
    double sum = b[i];
    for (int j = 0; j < a->lengths[i]; j++)
      sum -= a->values[i][j] * x[a->columns[i][j]];
    x[i] = 0.25 * (sum + x[i]);
  }
}

NOINLINE static void solve_by_columns(int n, const int *start, const int *row,
                                      double *x) {
  for (int j = 0; j < n; j++) { // must offload as levels
    x[j] /= 3;
    for (int k = start[j]; k < start[j + 1]; k++)
      x[row[k]] -= 0.5 * x[j];
  }
}

int main(void) {
  int side = opaque(31), n = side * side;
  struct matrix a = {n, NEW(int, n), NEW(int *, n), NEW(double *, n)};
  int *start = NEW(int, n + 1), *row = NEW(int, 2 * n), count = 0;
  for (int i = 0; i < n; i++) {
    int offsets[] = {-side, i % side ? -1 : n, (i + 1) % side ? 1 : n, side};
    a.columns[i] = NEW(int, 4), a.values[i] = random_reals(4);
    a.lengths[i] = 0, start[i] = count;
    for (int k = 0; k < 4; k++) {
      if (i + offsets[k] < 0 || i + offsets[k] >= n)
        continue;
      a.columns[i][a.lengths[i]++] = i + offsets[k];
      if (offsets[k] > 0)
        row[count++] = i + offsets[k];
    }
  }
  start[n] = count;
  double *b = random_reals(n), *x = random_reals(n);
  for (int step = 0; step < opaque(4); step++) {
    if (step == 2) // Changes the levels.
      a.columns[5][0] = n - 1, a.columns[n - 2][0] = 0;
    smooth(&a, b, x);
  }
  solve_by_columns(n, start, row, x);
  SHOW(x, n);
}

// A stencil through operator() of a class with a run-time stride.
// expect: offload
#include "../hazards/case.h"

class Grid {
public:
  Grid(int rows, int columns)
      : rows(rows), columns(columns), cells(random_reals(rows * columns)) {}

  double &operator()(int i, int j) {
#ifdef NEAR_MISS
    calls = calls * 31 ^ (i + j);
#endif
    return cells[i * columns + j];
  }

  int rows, columns;
  unsigned calls = 0;
  double *cells;
};

NOINLINE static void smooth(Grid &out, Grid &in) {
  for (int i = 1; i < out.rows - 1; ++i) // must offload
    for (int j = 1; j < out.columns - 1; ++j)
      out(i, j) = in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1);
}

int main() {
  Grid out(opaque(43), opaque(59)), in(opaque(43), opaque(59));
  smooth(out, in);
  SHOW(out.cells, 43 * 59);
  printf("%x\n", in.calls);
}

// The pointer, bounds and stride come from a struct and a global.
// expect: offload
#include "../hazards/case.h"

struct grid {
  int rows, columns, stride, padding;
  int *cells;
};

int offset = 1;

NOINLINE static void number(struct grid *grid) {
  for (int i = 0; i < grid->rows; i++) // must offload
    for (int j = 0; j < grid->columns; j++)
      grid->cells[i * grid->stride + j] = i * j + offset;
}

int main(void) {
  struct grid grid = {opaque(41), opaque(67), opaque(70), 0,
                      (int *)random_uints(41 * 70)};
#ifdef NEAR_MISS
  grid.cells = (int *)&grid;
  number(&grid);
  printf("%d %d %d\n", grid.rows, grid.columns, grid.stride);
#else
  number(&grid);
  SHOW(grid.cells, 41 * 70);
#endif
}

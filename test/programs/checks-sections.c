// Offsets and bounds come from structs, and each cell reads its neighbours'.
// expect: offload
#include "../hazards/case.h"

struct cell {
  long offset;
  int count, neighbour_count;
};

NOINLINE static void interact(const struct cell *cells, int cell_count,
                              const int *links, const double *position,
                              double *force) {
  for (int c = 0; c < cell_count; c++) { // must offload
    double *own = force + cells[c].offset;
    for (int k = 0; k < cells[c].neighbour_count; k++) {
      const struct cell *other = &cells[links[4 * c + k]];
      for (int i = 0; i < cells[c].count; i++)
        for (int j = 0; j < other->count; j++)
          own[i] = 0.9 * own[i] + position[other->offset + j];
    }
  }
}

int main(void) {
  int cell_count = opaque(301), *links = NEW(int, 4 * cell_count);
  struct cell *cells = NEW(struct cell, cell_count);
  long total = 0;
  for (int c = 0; c < cell_count; c++) {
    cells[c] = (struct cell){total, 1 + rnd() % 6, 1 + rnd() % 4};
    total += cells[c].count;
    for (int k = 0; k < 4; k++)
      links[4 * c + k] = rnd() % cell_count;
  }
  double *position = random_reals(total), *force = random_reals(total);
  interact(cells, cell_count, links, position, force);
  cells[100].count++; // Now overlaps the next cell.
  interact(cells, cell_count, links, position, force);
  SHOW(force, total);
}

// Freeing many resident rows ends in one write-back, and not in a pass over all
// the others for each.
// expect: offload
// modes: always
// RUN: %stats %t.always.json '"many small host accesses" in str(write_backs)'
#include "../hazards/case.h"

enum { WIDTH = 8 };

int main(void) {
  int row_count = opaque(20000);
  double **rows = NEW(double *, row_count);
  for (int i = 0; i < row_count; i++)
    rows[i] = calloc(WIDTH, sizeof(double));
  for (int i = 0; i < row_count; i++) // must offload
    for (int j = 0; j < WIDTH; j++)
      rows[i][j] += i + j;
  for (int i = 1; i < row_count; i++)
    free(rows[i * 7919L % row_count]);
  printf("%g\n", rows[0][WIDTH - 1]);
}

// expect: offload
// Each element needs its upper and left neighbours, so only the anti-diagonals
// are parallel.
#include "case.h"

int main(void) {
  int rows = opaque(307), cols = opaque(263);
  unsigned (*m)[cols] = (unsigned (*)[cols])random_uints(rows * cols);

  for (int i = 1; i < rows; i++) // must offload
    for (int j = 1; j < cols; j++)
      m[i][j] += m[i - 1][j] * 3 + (m[i][j - 1] >> 1);
  show("forward", m, rows * sizeof *m);

  // The upper-right neighbour needs a steeper skew than the first nest does.
  for (int i = 1; i < rows; i++) // must offload
    for (int j = 1; j < cols - 1; j++)
      m[i][j] ^= m[i - 1][j + 1] + m[i][j - 1] * 5;
  show("steep", m, rows * sizeof *m);
  free(m);
}

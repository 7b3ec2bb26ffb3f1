// expect: offload
// The loops write only part of their range, and the bytes in the gaps must
// survive.
#include "case.h"

int main(void) {
  int rows = opaque(301), cols = opaque(203), n = rows * cols;
  unsigned *in = random_uints(n), *thirds = random_uints(n),
           *grid = random_uints(n);
  unsigned *words = random_uints(n);

  for (int i = 1; i < n; i += 3) // must offload
    thirds[i] = in[i] + 1;
  SHOW(thirds, n);

  for (long i = 2; i < rows - 2; i++) // must offload
    for (long j = 5; j < cols - 7; j++)
      grid[i * cols + j] = in[i * cols + j] * 5;
  SHOW(grid, n);

  unsigned char *bytes = (unsigned char *)words;
  for (long i = 0; i < n; i++) // must offload
    bytes[4 * i + 1] = (unsigned char)in[i];
  SHOW(words, n);
  free(in), free(thirds), free(grid), free(words);
}

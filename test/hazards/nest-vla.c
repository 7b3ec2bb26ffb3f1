// expect: offload
// Variable-length arrays change shape between calls, so strides and extents are
// known only at run time.
#include "case.h"

NOINLINE static void transpose(int rows, int cols, unsigned out[cols][rows],
                               unsigned in[rows][cols]) {
  for (int i = 0; i < rows; i++) // must offload
    for (int j = 0; j < cols; j++)
      out[j][i] = in[i][j] + i;
}

int main(void) {
  int shapes[][2] = {{97, 211}, {211, 97}, {1, 5003}, {5003, 1}};
  for (int k = 0; k < 4; k++) {
    int rows = opaque(shapes[k][0]), cols = opaque(shapes[k][1]);
    unsigned in[rows][cols], out[cols][rows];
    for (int i = 0; i < rows; i++)
      fill(in[i], cols);
    transpose(rows, cols, out, in);
    show("out", out, sizeof out);
  }
}

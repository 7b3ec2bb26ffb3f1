// expect: offload
// Zero and negative trip counts must touch nothing, even when the pointers are
// null.
#include "case.h"

NOINLINE static void add(unsigned *dst, const unsigned *src, int rows,
                         int cols) {
  for (int i = 0; i < rows; i++) // must offload
    for (int j = 0; j < cols; j++)
      dst[(long)i * cols + j] += src[j] + i;
}

int main(void) {
  int rows = opaque(211), cols = opaque(193);
  unsigned *a = random_uints(rows * cols), *b = random_uints(cols);
  // Two negative counts multiply to a positive size.
  int empty[][2] = {{0, 193},  {211, 0},     {-1, 193},
                    {211, -5}, {-211, -193}, {INT32_MIN, 1}};
  for (int k = 0; k < 6; k++) {
    add(a, b, opaque(empty[k][0]), opaque(empty[k][1]));
    add(NULL, NULL, opaque(empty[k][0]), opaque(empty[k][1]));
  }
  SHOW(a, rows * cols);

  add(a, b, opaque(1), opaque(1));
  add(a, b, rows, cols);
  SHOW(a, rows * cols);
  free(a), free(b);
}

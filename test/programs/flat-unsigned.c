// Subscripts in 32-bit unsigned arithmetic, which may wrap.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void mix(unsigned *a, unsigned rows, unsigned columns,
                         unsigned stride) {
  for (unsigned i = 0; i < rows; i++) // must offload
    for (unsigned j = 0; j < columns; j++)
      a[i * stride + j] = a[i * stride + j] * 3 + i;
}

int main(void) {
  unsigned rows = opaque(53), columns = opaque(71);
  unsigned *a = random_uints(rows * (columns + 2));
#ifdef NEAR_MISS
  mix(a, rows, columns, opaque(columns - 1));
#else
  mix(a, rows, columns, opaque(columns + 2));
#endif
  SHOW(a, rows * (columns + 2));
}

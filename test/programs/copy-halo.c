// Periodic halo columns are copied within one array.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void wrap(double *a, int rows, int width) {
  for (int i = 1; i < rows; i++) { // must offload
#ifdef NEAR_MISS
    a[i * width] = a[(i - 1) * width] * 0.5 + a[i * width + 1];
#else
    a[i * width] = a[i * width + width - 2];
#endif
    a[i * width + width - 1] = a[i * width + 1];
  }
}

int main(void) {
  int rows = opaque(301), width = opaque(19);
  double *a = random_reals(rows * width);
  wrap(a, rows, width);
  SHOW(a, rows * width);
}

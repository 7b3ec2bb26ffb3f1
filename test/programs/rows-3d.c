// Two levels of pointers into one block.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void add(double ***a, double ***b, int n) {
  for (int i = 0; i < n; i++) // must offload
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        a[i][j][k] += b[k][i][j];
}

static double ***cube(int n) {
  double ***planes = NEW(double **, n), *cells = random_reals(n * n * n);
  for (int i = 0; i < n; i++) {
    planes[i] = NEW(double *, n);
    for (int j = 0; j < n; j++)
      planes[i][j] = cells + opaque(i * n + j) * n;
  }
  return planes;
}

int main(void) {
  int n = opaque(13);
  double ***a = cube(n), ***b = cube(n);
#ifdef NEAR_MISS
  b[5][9] = a[1][2];
#endif
  add(a, b, n);
  SHOW(**a, n * n * n);
}

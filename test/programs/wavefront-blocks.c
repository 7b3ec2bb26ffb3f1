// A Gauss-Seidel sweep with several coupled components in each cell.
// expect: offload
#include "../hazards/case.h"

enum { COMPONENT_COUNT = 6, SIZE = 40 };

NOINLINE static void relax(double (*v)[SIZE][COMPONENT_COUNT], int n) {
  for (int j = 1; j < n; j++) // must offload
    for (int i = 1; i < n; i++) {
      double sums[COMPONENT_COUNT];
      for (int m = 0; m < COMPONENT_COUNT; m++) {
        sums[m] = v[j][i][m];
        for (int k = 0; k < COMPONENT_COUNT; k++)
          sums[m] += (v[j - 1][i][k] - v[j][i - 1][k]) / (m + k + 9);
      }
      for (int m = 0; m < COMPONENT_COUNT; m++)
        v[j][i][m] = sums[m] - 0.5 * sums[COMPONENT_COUNT - 1 - m];
    }
}

int main(void) {
  double *v = random_reals(SIZE * SIZE * COMPONENT_COUNT);
  relax((void *)v, opaque(SIZE - 3));
  SHOW(v, SIZE * SIZE * COMPONENT_COUNT);
}

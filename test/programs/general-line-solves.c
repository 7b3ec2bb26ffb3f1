// Line solves in global work arrays of several ranks. The program reads the
// values that the last line leaves in them.
// expect: offload
#include "../hazards/case.h"

enum { MAX_X = 24, MAX_Y = 9, MAX_Z = 30, WIDTH = 5 };
static double rhs[MAX_Z][MAX_Y][MAX_X][WIDTH];
double factor[MAX_X][WIDTH], band[MAX_X][2][WIDTH], pivot;

NOINLINE static void solve_lines(int nx, int ny, int nz) {
  for (int k = 0; k < nz; k++) // must offload as copyout
    for (int j = 1; j < ny; j++) {
      for (int m = 0; m < WIDTH; m++) {
        band[0][0][m] = band[nx - 1][0][m] = 3;
        band[0][1][m] = 1;
        band[nx - 1][1][m] = 0;
      }
      for (int i = 0; i < nx; i++)
        for (int m = 0; m < WIDTH; m++)
          factor[i][m] = 0.25 * rhs[k][j][i][m];
      for (int i = 1; i < nx - 1; i++)
        for (int m = 0; m < WIDTH; m++) {
          band[i][0][m] = 4 + factor[i - 1][m];
          band[i][1][m] = factor[i + 1][m];
        }
      for (int i = 1; i < nx; i++)
        for (int m = 0; m < WIDTH; m++) {
          pivot = factor[i][m] / band[i - 1][0][m];
          band[i][0][m] -= pivot * band[i - 1][1][m];
          rhs[k][j][i][m] -= pivot * rhs[k][j][i - 1][m];
        }
      for (int i = nx - 2; i >= 0; i--)
        for (int m = 0; m < WIDTH; m++)
          rhs[k][j][i][m] -= band[i][1][m] * rhs[k][j][i + 1][m];
    }
}

int main(void) {
  double *values = &rhs[0][0][0][0];
  for (size_t n = 0; n < sizeof rhs / sizeof *values; n++)
    values[n] = rnd_real();
  solve_lines(opaque(21), opaque(8), opaque(29));
  solve_lines(opaque(5), opaque(0), opaque(29));
  SHOW(rhs, MAX_Z), SHOW(factor, MAX_X), SHOW(band, MAX_X), SHOW(&pivot, 1);
}

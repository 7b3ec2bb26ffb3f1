// Three dimensions with run-time strides and a halo.
// expect: offload
#include "../hazards/case.h"

#define AT(i, j, k) ((((i) + 1) * (ny + 2) + (j) + 1) * (nz + 2) + (k) + 1)

NOINLINE static void smooth(double *out, double *in, int nx, int ny, int nz) {
#ifdef NEAR_MISS
  double *last = in;
#endif
  for (int i = 0; i < nx; i++) // must offload
    for (int j = 0; j < ny; j++)
      for (int k = 0; k < nz; k++) {
        out[AT(i, j, k)] =
            in[AT(i - 1, j, k)] + in[AT(i, j + 1, k)] - in[AT(i, j, k - 1)];
#ifdef NEAR_MISS
        out[AT(i, j, k)] += *last * 0.5;
        last = &out[AT(i, j, k)];
#endif
      }
}

int main(void) {
  int nx = opaque(9), ny = opaque(14), nz = opaque(37);
  int size = (nx + 2) * (ny + 2) * (nz + 2);
  double *out = random_reals(size);
  smooth(out, random_reals(size), nx, ny, nz);
  SHOW(out, size);
}

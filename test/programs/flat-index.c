// One loop over a grid, which recovers the indices by division.
// expect: offload
#include "../hazards/case.h"

struct grid {
  int nx, ny, nz;
};

NOINLINE static void apply_laplacian(double *out, const double *in, int nx,
                                     int ny, int nz) {
  int row = nx + 2, plane = row * (ny + 2);
  for (int cell = 0; cell < nx * ny * nz; cell++) { // must offload
    int i = cell % nx, j = cell / nx % ny, k = cell / (nx * ny);
    int p = (k + 1) * plane + (j + 1) * row + i + 1;
    out[p] = in[p - 1] + in[p + row] + in[p - plane];
#ifdef NEAR_MISS
    out[0] = out[0] * out[p] + 1;
#endif
  }
}

#ifndef NEAR_MISS
NOINLINE static void permute_axes(double *out, const double *in,
                                  const struct grid *g) {
  for (int cell = 0; cell < g->nx * g->ny * g->nz; cell++) { // must offload
    int k = cell / (g->nx * g->ny), rest = cell - k * g->nx * g->ny;
    int j = rest / g->nx, i = rest % g->nx;
    out[(i * g->ny + j) * g->nz + k] = in[cell];
  }
}

NOINLINE static double transpose(double *out, const double *in, size_t count,
                                 size_t columns, size_t stride) {
  double sum = 0;
  for (size_t cell = 0; cell < count; cell++) { // must offload
    out[cell % columns * stride + cell / columns] = in[cell];
    sum += in[cell];
  }
  return sum;
}
#endif

int main(void) {
  struct grid g = {opaque(19), opaque(7), opaque(5)};
  int size = (g.nx + 2) * (g.ny + 2) * (g.nz + 2);
  double *in = random_reals(size), *out = random_reals(size);
  apply_laplacian(out, in, g.nx, g.ny, g.nz);
  SHOW(out, size);
#ifndef NEAR_MISS
  apply_laplacian(out, in, opaque(0), g.ny, g.nz);
  permute_axes(out, in, &g);
  SHOW(out, size);
  // The second call's last row is partial.
  double sum = transpose(out, in, opaque(600), opaque(20), opaque(33)) +
               transpose(out, in + 1, opaque(610), opaque(20), opaque(33));
  SHOW(out, size), SHOW(&sum, 1);
#endif
}

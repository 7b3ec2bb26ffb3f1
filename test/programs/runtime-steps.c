// Loop steps and tile sizes that are known only at run time.
// expect: offload
#include "../hazards/case.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

struct range {
  int first, end, step;
};

NOINLINE static int scale_strided(double *a, const struct range *range) {
  int i;
  for (i = range->first; i < range->end; i += range->step) // must offload
    a[i] *= 1.5;
  return i;
}

NOINLINE static void add_descending(double *a, long last, long step) {
  for (long i = last; i >= step; i -= step) // must offload
    a[i] += a[i - step];
}

NOINLINE static void butterfly(double *a, unsigned n, unsigned half) {
  for (unsigned i = 0; i < n; i += 2 * half) // must offload
    for (unsigned j = 0; j < half; j++) {
      double low = a[i + j], high = a[i + j + half];
      a[i + j] = low + high;
      a[i + j + half] = low - high;
    }
}

NOINLINE static void multiply_tiled(double *c, const double *a, const double *b,
                                    int n, int size) {
  for (int ii = 0; ii < n; ii += size) // must offload as contraction
    for (int kk = 0; kk < n; kk += size)
      for (int jj = 0; jj < n; jj += size)
        for (int i = ii; i < MIN(ii + size, n); i++)
          for (int k = kk; k < kk + size && k < n; k++)
            for (int j = jj; j < MIN(n, jj + size); j++)
              c[i * n + j] += a[i * n + k] * b[k * n + j];
}

NOINLINE static void scale_blocks(double *a, const double *b, size_t n,
                                  size_t size) {
  size_t count = (n + size - 1) / size;
  for (size_t block = 0; block < count; block++) { // must offload
    size_t start = block * size, length = MIN(size, n - start);
    for (size_t i = 0; i < length; i++)
      a[start + i] *= b[block];
  }
}

// The result depends on the tile size, since a tile reads its right neighbour.
NOINLINE static void shift_tiled(double *a, int n, int size) {
  for (int jj = 0; jj < n - 1; jj += size)
    for (int i = 1; i < n; i++)
      for (int j = jj; j < MIN(jj + size, n - 1); j++)
        a[i * n + j] = a[(i - 1) * n + j + 1] + 1;
}

// Each tile reads a value that the first one changes.
NOINLINE static void normalize_tiled(double *a, int n, int size) {
  for (int start = 0; start < n; start += size) {
    double offset = a[0];
    for (int i = start; i < MIN(start + size, n); i++)
      a[i] += offset;
  }
}

int main(void) {
  int n = opaque(45), size = n * n;
  double *a = random_reals(size), *b = random_reals(size),
         *c = random_reals(size);
  for (int step = 1; step < opaque(8); step += 3)
    show_hash("end", scale_strided(a, &(struct range){step, size, step}));
  show_hash("end", scale_strided(a, &(struct range){5, 5, opaque(0)}));
  add_descending(a, size - 1, opaque(3));
  butterfly(a, opaque(1024), opaque(32));
  SHOW(a, size);
  multiply_tiled(c, a, b, n, opaque(8));
  multiply_tiled(c, a, b, n, opaque(64));
  SHOW(c, size);
  scale_blocks(a, b, size - 40, opaque(37));
  shift_tiled(a, n, opaque(8));
  SHOW(a, size);
  normalize_tiled(a, size, opaque(100));
  SHOW(a, size);
}

// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of product,
// CHECK: kernel 2-D contraction
NOINLINE void product(int n, int m, int p, double alpha, double *c,
                      const double *a, const double *b) {
  for (int i = 0; i < n; i++) { // must offload as contraction
    for (int j = 0; j < m; j++)
      c[i * m + j] *= 0.7;
    for (int k = 0; k < p; k++)
      for (int j = 0; j < m; j++)
        c[i * m + j] += alpha * a[i * p + k] * b[k * m + j];
  }
}

// CHECK-LABEL: plan of transposed_with_epilogue,
// CHECK: kernel 2-D contraction
NOINLINE void transposed_with_epilogue(int n, int m, int p, double *c,
                                       const double *a, const double *b) {
  for (int i = 0; i < n; i++) // must offload as contraction
    for (int j = 0; j < m; j++) {
      double sum = i;
      for (int k = p - 1; k >= 0; k--)
        sum -= a[k * n + i] * b[j * p + k];
      c[j * n + i] = sum > 0 ? sum : 0.25 * sum;
    }
}

// CHECK-LABEL: plan of triangular,
// CHECK: kernel 2-D contraction
NOINLINE void triangular(int n, double *c, const double *a) {
  for (int i = 0; i < n; i++) // must offload as contraction
    for (int j = 0; j <= i; j++)
      for (int k = j + 1; k < i; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}

// CHECK-LABEL: plan of batched_min_plus,
// CHECK: kernel 3-D contraction
NOINLINE void batched_min_plus(int count, int n, int m, int p, unsigned *c,
                               const uint8_t *a, const uint16_t *b) {
  for (int h = 0; h < count; h++) // must offload as contraction
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < p; k++) {
          unsigned *best = &c[(h * n + i) * m + j];
          unsigned way = a[(h * n + i) * p + k] + b[k * m + j];
          *best = way < *best ? way : *best;
        }
}

// CHECK-LABEL: plan of shorten,
// CHECK: kernel 2-D contraction
NOINLINE void shorten(int n, int m, int p, double *c, const double *a,
                      const double *b) {
  for (int i = 0; i < n; i++) // must offload as contraction
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++)
        if (a[i * p + k] + b[k * m + j] < c[i * m + j])
          c[i * m + j] = a[i * p + k] + b[k * m + j];
}

// CHECK-LABEL: plan of two_indices,
// CHECK: kernel 2-D contraction
NOINLINE void two_indices(int n, int m, int p, double *c, const double *a,
                          const double *b) {
  for (int i = 0; i < n; i++) // must offload as contraction
    for (int j = 0; j < m; j++)
      for (int k = 0; k <= i && k < p / 20; k++)
        for (int l = k; l < 20; l++)
          c[i * m + j] += a[i * p + k * 20 + l] * b[(k * 20 + l) * m + j];
}

// CHECK-LABEL: plan of tiled_by_hand,
// CHECK: kernel 2-D contraction
NOINLINE void tiled_by_hand(int n, int m, int p, double *c, const double *a,
                            const double *b) {
  for (int top = 0; top < n; top += 24) // must offload as contraction
    for (int first = 0; first < p; first += 24)
      for (int left = 0; left < m; left += 24)
        for (int i = top; i < top + 24 && i < n; i++)
          for (int k = first; k < first + 24 && k < p; k++)
            for (int j = left; j < left + 24 && j < m; j++)
              c[i * m + j] += a[i * p + k] * b[k * m + j];
}

int main(void) {
  // The first size has aligned rows. The last two are too small for tiles, and
  // have no iterations.
  const int sizes[][3] = {{129, 66, 66}, {17, 67, 41}, {5, 70, 9}, {20, 20, 0}};
  for (int size = 0; size < 4; size++) {
    int n = sizes[size][0], m = sizes[size][1], p = sizes[size][2];
    double *a = random_reals(n * p + 1), *b = random_reals(p * m + 1);
    double *c = random_reals(n * m);
    product(n, m, p, rnd_real(), c, a, b);
    SHOW(c, n * m);
    transposed_with_epilogue(n, m, p, c, a, b);
    SHOW(c, n * m);
    tiled_by_hand(n, m, p, c, a, b);
    SHOW(c, n * m);
    two_indices(n, m, p, c, a, b);
    SHOW(c, n * m);
    shorten(n, m, p, c, a, b);
    SHOW(c, n * m);
    c = random_reals(m * m);
    triangular(m, c, random_reals(m * m));
    SHOW(c, m * m);
    unsigned *ways = random_uints(2 * n * m);
    batched_min_plus(opaque(2), n, m, p, ways, (uint8_t *)a, (uint16_t *)b);
    SHOW(ways, 2 * n * m);
  }
}

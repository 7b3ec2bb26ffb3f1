// Collapsed OpenMP loops get the same kernels as the original nests.
// expect: offload
// flags: -fopenmp
// RUN: %plans -fopenmp | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of multiply,
// CHECK: kernel 2-D contraction
NOINLINE void multiply(int n, int m, int l, double *c, const double *a,
                       const double *b) {
#pragma omp parallel for collapse(2) schedule(dynamic)
  for (int i = 0; i < n; i++) // must offload as contraction
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < l; k++)
        sum += a[i * l + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

// CHECK-LABEL: plan of weighted_sum,
// CHECK: kernel 3-D reduction
NOINLINE long weighted_sum(int n, unsigned m, long l, const unsigned *a) {
  long total = 5;
#pragma omp parallel for collapse(3) reduction(+ : total)
  for (int i = n - 1; i >= 1; i--) // must offload as points
    for (unsigned j = 1; j < m; j += 2)
      for (long k = 0; k <= l - 1; k++)
        total += a[(i * m + j) * l + k] % 1000 * (i + 3 * j + 7 * k);
  return total;
}

// Manually collapsed. It also runs for two negative sizes, unlike a nest.
// CHECK-LABEL: plan of number,
// CHECK: kernel 2-D
NOINLINE void number(int n, int m, double *a) {
#pragma omp parallel for
  for (int at = 0; at < n * m; at++) { // must offload as points
    int row = at / m, column = at % m;
    a[at] = 100 * row + column;
  }
}

// The last row is short, so this must stay one loop.
// CHECK-LABEL: plan of number_some,
// CHECK: kernel 1-D
NOINLINE void number_some(int count, int m, unsigned *a) {
#pragma omp parallel for
  for (int at = 0; at < count; at++) // must offload as points
    a[at] += 100 * (at / m) + at % m;
}

// Each level is parallel only by its annotation.
// CHECK-LABEL: plan of permute,
// CHECK: kernel 3-D
NOINLINE void permute(int n, int m, int l, unsigned *a, const int *order) {
#pragma omp parallel for collapse(3)
  for (int i = 0; i < n; i++) // must offload as points
    for (int j = 0; j < m; j++)
      for (int k = 0; k < l; k++)
        a[order[(i * m + j) * l + k]] = i + 3 * j + 7 * k;
}

int main(void) {
  const int sizes[][3] = {{35, 19, 9}, {1, 40, 1}, {3, 1, 21}, {4, 0, 2}};
  for (int size = 0; size < 4; size++) {
    int n = sizes[size][0], m = sizes[size][1], l = sizes[size][2];
    int count = n * m * l, room = n * (m + 1) * l + m;
    double *c = random_reals(room);
    multiply(n, m, l, c, random_reals(room), random_reals(room));
    SHOW(c, room);
    for (int sign = 1; sign >= -1; sign -= 2) {
      number(sign * n, sign * m, c);
      SHOW(c, room);
    }
    unsigned *a = random_uints(room);
    printf("%ld\n", weighted_sum(n, m, l, a));
    number_some(count - 1, 20, a);
    SHOW(a, room);
    int *order = NEW(int, room);
    for (int i = 0; i < count; i++)
      order[i] = (int)opaque(count - 1 - i);
    permute(n, m, l, a, order);
    SHOW(a, room);
  }
}

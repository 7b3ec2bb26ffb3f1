#include "../support/support.h"
#include "matrix.h"

#include <math.h>
#include <stdio.h>

static void multiply(double *y, const struct matrix *a, const double *x) {
#pragma omp parallel for
  for (int row = 0; row < a->rows; row++) {
    double sum = 0;
    for (int k = a->start[row]; k < a->start[row + 1]; k++)
      sum += a->value[k] * x[a->column[k]];
    y[row] = sum;
  }
}

static double dot(const double *x, const double *y, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

static void add_scaled(double *out, const double *x, double scale,
                       const double *y, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = x[i] + scale * y[i];
}

int main(int argc, char **argv) {
  struct matrix a = laplacian(positive_argument(argc, argv, 1, LARGEST_WIDTH));
  int iterations = positive_argument(argc, argv, 2, 1 << 24), n = a.rows;
  double *residual = random_vector(n), *x = allocate(n, sizeof *x);
  double *direction = allocate(n, sizeof *x), *product = allocate(n, sizeof *x);
  double squared = dot(residual, residual, n), beta = 0;
  // The first iteration is untimed, since a GPU starts up during it.
  for (int iteration = 0; iteration <= iterations; iteration++) {
    if (iteration == 1)
      start_timer();
    add_scaled(direction, residual, beta, direction, n);
    multiply(product, &a, direction);
    double alpha = squared / dot(direction, product, n);
    add_scaled(x, x, alpha, direction, n);
    add_scaled(residual, residual, -alpha, product, n);
    double previous = squared;
    squared = dot(residual, residual, n);
    beta = squared / previous;
  }
  stop_timer();
  printf("residual: %.17g\nsolution: %.17g\n", sqrt(squared), x[n / 2]);
}

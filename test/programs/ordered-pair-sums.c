// Sums over neighbour lists keep the source order's bits.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define SCALE(sum) ((sum) > 0 ? 0.5 : 2)
#else
#define SCALE(sum) 1
#endif

NOINLINE static double add_forces(int n, const int *start, const int *neighbour,
                                  const double *x, double *force) {
  double energy = 0;
  for (int i = 0; i < n; i++) { // must offload
    double own = 0;
    for (int k = start[i]; k < start[i + 1]; k++) {
      int j = neighbour[k];
      double distance = x[i] - x[j];
      if (distance * distance > 1)
        continue;
      energy += distance * distance * SCALE(energy);
      own += distance / 3;
      force[j] -= distance / 3;
    }
    force[i] += own;
  }
  return energy;
}

// A transposed sparse product.
NOINLINE static void scatter_rows(int n, const int *start, const int *column,
                                  const double *x, double *y) {
  for (int i = 0; i < n; i++) // must offload
    for (int k = start[i]; k < start[i + 1]; k++)
      y[column[k]] += x[i];
}

NOINLINE static void add_springs(int n, const int *other, const double *x,
                                 double *force) {
  for (int i = 0; i < n; i++) { // must offload
    double pull = x[other[i]] - x[i];
    force[i] += pull;
    force[other[i]] -= pull;
  }
}

int main(void) {
  int n = opaque(900), *start = NEW(int, n + 1), *neighbour = NEW(int, 9 * n);
  start[0] = 0;
  for (int i = 0; i < n; i++)
    start[i + 1] = start[i] + (int)(rnd() % 10);
  for (int k = 0; k < 9 * n; k++)
    neighbour[k] = (int)(rnd() % n);
  double *x = random_reals(n), *force = random_reals(n);
  printf("%a\n", add_forces(n, start, neighbour, x, force));
  SHOW(force, n);
#ifndef NEAR_MISS
  scatter_rows(n, start, neighbour, x, force);
  SHOW(force, n);
  add_springs(n, neighbour, x, force);
  SHOW(force, n);
#endif
}

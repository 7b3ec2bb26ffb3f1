// Binary searches and chains of indices, in tables whose extent no heap block
// reveals: static, automatic, and inside a larger allocation.
// expect: offload
#include "../hazards/case.h"

enum { KNOT_COUNT = 20000, LINK_COUNT = 500 };
static double knots[KNOT_COUNT];

NOINLINE static void interpolate(double *out, const double *at, int n,
                                 const double *x, const double *y, int count) {
  for (int i = 0; i < n; i++) { // must offload
    int low = 0, high = count - 1;
    while (high - low > 1) {
      int middle = (low + high) / 2;
      if (x[middle] > at[i])
        high = middle;
      else
        low = middle;
    }
    out[i] = y[low] + (y[high] - y[low]) * (at[i] - x[low]);
  }
}

// The zeros that a miss reads would make the inner loop run for ever.
NOINLINE static void find_roots(int *root, const int *parent, int n) {
  for (int i = 0; i < n; i++) { // must offload
    int node = i;
    while (parent[node] != -1)
      node = parent[node];
    root[i] = node;
  }
}

int main(void) {
  int n = opaque(700), parent[LINK_COUNT], *root = NEW(int, LINK_COUNT);
  double *at = random_reals(n), *out = NEW(double, n);
  double *values = random_reals(2 * KNOT_COUNT) + 777;
  for (int k = 0; k < KNOT_COUNT; k++)
    knots[k] = (2.0 * k + rnd_real()) / KNOT_COUNT - 1;
  for (int count = 200; count <= KNOT_COUNT; count *= 10) {
    interpolate(out, at, n, knots, values, count);
    SHOW(out, n);
  }
  for (int k = 0; k < LINK_COUNT; k++)
    parent[k] = k < 3 ? -1 : (int)(rnd() % k);
  find_roots(root, parent, opaque(LINK_COUNT));
  SHOW(root, LINK_COUNT);
}

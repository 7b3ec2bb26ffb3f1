// Each iteration chooses its array. The candidates are far apart in memory.
// expect: offload
#include "../hazards/case.h"

enum { SIZE = 1500 };
static double static_array[SIZE];

NOINLINE static void route(double *low, double *high, const double *in, int n) {
  for (int i = 0; i < n; i++) { // must offload
    double *target = in[i] < 0 ? low : high;
    target[i] = 0.5 * target[i] - in[i];
  }
}

int main(void) {
  int n = opaque(SIZE);
  double automatic[SIZE] = {0}, *heap = random_reals(n + 1);
  double *in = random_reals(n);
  route(static_array, automatic, in, n);
  route(heap, static_array, in, n);
  route(heap, heap + 1, in, n); // Adjacent iterations conflict.
  SHOW(automatic, n), SHOW(static_array, n), SHOW(heap, n + 1);
}

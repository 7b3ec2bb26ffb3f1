// A callee that expands to some 10,000 instructions.
// expect: offload
#include "../hazards/case.h"

#define REPEAT4(statement) statement statement statement statement
#define REPEAT64(statement) REPEAT4(REPEAT4(REPEAT4(statement)))

NOINLINE static double mix_values(double x, double y) {
  REPEAT64(x = (x - y) / 3 + 0.25; y = y - x * 0.125;)
  return x + y;
}

NOINLINE static double mix_repeatedly(double x, double y) {
  REPEAT4(REPEAT4(x = mix_values(x, y); y = mix_values(y, x);))
  return x;
}

int main(void) {
  int n = opaque(67);
  double *a = random_reals(n), *b = random_reals(n);
  for (int i = 0; i < n; i++) // must offload
    a[i] = mix_repeatedly(a[i], b[i]);
  SHOW(a, n);
}

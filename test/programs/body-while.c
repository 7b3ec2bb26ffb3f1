// The inner loop has a data-dependent exit.
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int n = opaque(2003), *steps = NEW(int, n);
  double *c = random_reals(n), z = 0;
  for (int i = 0; i < n; i++) { // must offload
#ifdef NEAR_MISS
    z *= 0.125;
#else
    z = 0;
#endif
    int step = 0;
    while (z * z < 4 && step < 40) {
      z = z * z + c[i];
      step++;
    }
    steps[i] = step;
  }
  SHOW(steps, n);
}

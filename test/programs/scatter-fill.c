// One value goes through a list with repeats, as a boundary condition does.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void clamp(int n, const int *nodes, double *a, double value) {
  for (int i = 0; i < n; i++) { // must offload
    a[nodes[i]] = value;
#ifdef NEAR_MISS
    a[nodes[i] + 1] = 0;
#endif
  }
}

int main(void) {
  int n = opaque(500), *nodes = NEW(int, n);
  double *a = random_reals(n + 1);
  for (int i = 0; i < n; i++)
    nodes[i] = rnd() % n;
  clamp(n, nodes, a, rnd_real());
  SHOW(a, n + 1);
}

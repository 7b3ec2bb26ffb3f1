// The two-input std::transform, in place.
// expect: offload
#include "../hazards/case.h"
#include <algorithm>

int main() {
  int n = opaque(3001);
  double *a = random_reals(n + 1), *b = random_reals(n), *out = a;
#ifdef NEAR_MISS
  out = a + 1;
#endif
  // must offload in stl_algo.h
  std::transform(a, a + n, b, out,
                 [](double x, double y) { return std::max(x, y) * 0.5; });
  SHOW(a, n + 1);
}

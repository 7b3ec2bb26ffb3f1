// Vectors passed by reference, with size() as the bound.
// expect: offload
#include "../hazards/case.h"
#include <vector>

NOINLINE static void axpy(std::vector<double> &y,
                          const std::vector<double> &x) {
  for (std::size_t i = 0; i < x.size(); ++i) // must offload
#ifdef NEAR_MISS
    y.push_back(y.back() * 0.5 + x[i]);
#else
    y[i] += 0.5 * x[i];
#endif
}

int main() {
  std::vector<double> x, y;
  for (long i = 0; i < opaque(3001); ++i)
    x.push_back(rnd_real()), y.push_back(rnd_real());
  axpy(y, x);
  SHOW(y.data(), y.size());
}

// Member functions that another file defines, called through iterators and
// from an OpenMP loop.
// flags: -fopenmp
// expect: offload
#include "../hazards/case.h"
#include <algorithm>
#include <vector>

class Spring {
public:
  explicit Spring(double stiffness);
  double getEnergy(double length) const;

private:
  double stiffness;
};

#ifdef SECOND_FILE
Spring::Spring(double stiffness) : stiffness(stiffness) {}

double Spring::getEnergy(double length) const {
  return 0.5 * stiffness * std::max(length * length, 0.01);
}
#else
int main() {
  int n = opaque(3001);
  double *lengths = random_reals(n);
  std::vector<double> values(lengths, lengths + n);
  Spring spring(rnd_real());
  for (double &value : values) // must offload
    value = spring.getEnergy(value);
  SHOW(values.data(), n);
#pragma omp parallel for
  for (int i = 0; i < n; i++) // must offload
    lengths[i] += spring.getEnergy(values[i]);
  SHOW(lengths, n);
  free(lengths);
}
#endif

// A loop in a template, whose body is a lambda that captures by reference.
// expect: offload
#include "../hazards/case.h"

template <typename Body> static void forEach(int count, Body body) {
  for (int i = 0; i < count; ++i) // must offload
    body(i);
}

int main() {
  int n = opaque(3001);
  double *a = random_reals(n), *b = random_reals(n), scale = rnd_real();
  forEach(n, [&](int i) {
    a[i] += scale * b[i];
#ifdef NEAR_MISS
    scale = a[i] * 0.5;
#endif
  });
  SHOW(a, n);
}

// The host does not fuse a product that is also carried to the next iteration.
// expect: offload
// flags: -ffp-contract=fast -march=native
#include "../hazards/case.h"

NOINLINE static void add_products(double *a, const double *b, int n) {
  double previous = 0;
  for (int i = 0; i < n; i++) { // must offload
    double product = b[i] * b[i + 1];
    a[i] = product + previous;
    previous = product;
  }
}

int main(void) {
  int n = opaque(1501);
  double *a = NEW(double, n), *b = random_reals(n + 1);
  add_products(a, b, n);
  SHOW(a, n);
}

// The inspector and the kernel compute the same indices with libm. Addresses in
// a position-dependent program may be those of PLT entries.
// expect: offload
// flags: -fno-pic -no-pie
#include "../hazards/case.h"
#include <math.h>

int main(void) {
  int n = opaque(4001);
  double *a = random_reals(n), *table = random_reals(n), *out = NEW(double, n);
  for (int i = 0; i < n; i++) // must offload
    out[i] = table[lround(fabs(sin(a[i])) * (n - 1))] + exp(a[i]);
  SHOW(out, n);
}

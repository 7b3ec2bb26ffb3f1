// The loop may print a warning and continue, which only the CPU can do.
// RUN: %gpu POLYLIFT_OFFLOAD=always %t.offloaded 2>&1 >/dev/null | FileCheck %s
// CHECK: element 77 has kind 9
// CHECK-NOT: element
// expect: offload
#include "../hazards/case.h"

NOINLINE static void apply(int n, const int *kinds, double *a) {
  for (int i = 0; i < n; i++) { // must offload
    double scale = 1;
    if (kinds[i] < 2)
      scale = kinds[i] + 2;
    else
      fprintf(stderr, "element %d has kind %d\n", i, kinds[i]);
    a[i] *= scale;
  }
}

int main(void) {
  int n = opaque(300), *kinds = NEW(int, n);
  double *a = random_reals(n);
  for (int i = 0; i < n; i++)
    kinds[i] = rnd() % 2;
  apply(n, kinds, a);
  kinds[77] = 9;
  apply(n, kinds, a);
  SHOW(a, n);
}

// expect: offload
// Scalars assigned in a parallel loop are read after it and must hold their
// last serial values.
#include "case.h"

NOINLINE static void run(unsigned *a, const unsigned *b, int n) {
  unsigned last = 111, last_hit = 222;
  int i;
  for (i = 0; i < n; i += 2) { // must offload
    last = a[i] * 7 + b[i];
    a[i] = last >> 1;
  }
  for (int j = 0; j < n; j++) { // must offload
    if (a[j] % 1000 == 0)
      last_hit = j;
    a[j] += 3;
  }
  unsigned live[] = {last, last_hit, i};
  SHOW(live, 3);
}

int main(void) {
  int n = opaque(50021);
  unsigned *a = random_uints(n), *b = random_uints(n);
  run(a, b, n);
  run(a, b, opaque(0));
  SHOW(a, n);
  free(a), free(b);
}

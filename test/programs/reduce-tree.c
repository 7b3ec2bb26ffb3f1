// The terms are whole numbers, so any order gives the same sum.
// expect: offload
// flags: -ffast-math
#include "../hazards/case.h"

int main(void) {
  int n = opaque(30011);
  unsigned *a = random_uints(n);
  double sum = 0;
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    sum += sum > a[i] % 1000 ? -1.0 : 2.0;
#else
    sum += a[i] % 1000;
#endif
  printf("%a\n", sum);
}

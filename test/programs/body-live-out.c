// The counter, a temporary and a conditional value are used after the loop.
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int n = opaque(3001), i, found = -1;
  unsigned *a = random_uints(n), last = 0;
  for (i = 0; i < n; i++) { // must offload
    last = a[i] * 7;
#ifdef NEAR_MISS
    last += found;
#endif
    if (last % 100 == 0)
      found = i;
    a[i] = last;
  }
  printf("%d %u %d\n", i, last, found);
  SHOW(a, n);
}

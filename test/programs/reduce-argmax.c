// Among equal values, > keeps the first index and <= the last.
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int n = opaque(9001), first = -1, last = -1;
  unsigned *a = random_uints(n), high = 0, low = -1;
  for (int i = 0; i < n; i++) { // must offload
    unsigned value = a[i] % 50;
#ifdef NEAR_MISS
    value += first & 3;
#endif
    if (value > high)
      high = value, first = i;
    if (value <= low)
      low = value, last = i;
  }
  printf("%u at %d, %u at %d\n", high, first, low, last);
}

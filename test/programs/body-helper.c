// Helpers in the same file, one of them with an output parameter.
// expect: offload
#include "../hazards/case.h"

NOINLINE static unsigned divisor(unsigned a, unsigned b) {
  while (b) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static void split(unsigned value, unsigned *high, unsigned *low) {
#ifdef NEAR_MISS
  static unsigned state;
  value = state = state * 5 ^ value;
#endif
  *high = value >> 16;
  *low = value & 0xffff;
}

int main(void) {
  int n = opaque(2003);
  unsigned *a = random_uints(n);
  for (int i = 0; i < n; i++) { // must offload
    unsigned high, low;
    split(a[i], &high, &low);
    a[i] = divisor(high, low);
  }
  SHOW(a, n);
}

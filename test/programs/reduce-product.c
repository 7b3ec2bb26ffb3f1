// Integer products and bitwise reductions.
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int n = opaque(9001);
  unsigned *a = random_uints(n), product = 1, all = -1, any = 0, parity = 0;
  for (int i = 0; i < n; i++) { // must offload
    product *= a[i] | 1;
    all &= a[i] | 0xff00;
    any |= a[i] & 0x1234;
    parity ^= a[i];
#ifdef NEAR_MISS
    product ^= a[i] & 6;
#endif
  }
  printf("%x %x %x %x\n", product, all, any, parity);
}

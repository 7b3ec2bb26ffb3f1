// expect: offload
// An in-place shift must read each element before a later iteration overwrites
// it.
#include "case.h"

int main(void) {
  int n = opaque(100003), distance = opaque(1025);
  unsigned *a = random_uints(n);

  for (int i = 0; i < n - 1; i++) // must offload
    a[i] = a[i + 1] + 1;
  SHOW(a, n);

  for (int i = n - 1; i > 0; i--) // must offload
    a[i] = a[i - 1] ^ 0x55;
  SHOW(a, n);

  for (int i = 0; i < n - distance; i++)
    a[i] += a[i + distance];
  SHOW(a, n);
  free(a);
}

// expect: offload
// memcpy, memmove and memset read or overwrite part of an array right after a
// loop wrote it.
#include "case.h"
#include <string.h>

int main(void) {
  int n = opaque(40009);
  unsigned *a = random_uints(n), *saved = NEW(unsigned, n);

  for (int i = 0; i < n; i++) // must offload
    a[i] = a[i] * 7 + i;
  memcpy(saved, a, n * sizeof *a);

  for (int i = 0; i < n; i++) // must offload
    a[i] += saved[n - 1 - i];
  memmove((char *)a + 3, a, opaque(50001));

  for (int i = 0; i < n; i++) // must offload
    a[i] ^= saved[i];
  memset(a + n / 2, 0x5a, opaque(1001));

  for (int i = 0; i < n; i++) // must offload
    saved[i] -= a[i];
  SHOW(a, n);
  SHOW(saved, n);
  free(a), free(saved);
}

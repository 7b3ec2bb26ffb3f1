// expect: offload
// The inner bound depends on the outer counter, and the other triangle must
// stay untouched.
#include "case.h"

int main(void) {
  long n = opaque(331);
  unsigned *m = random_uints(n * n), *v = random_uints(n),
           *packed = random_uints(n * (n + 1) / 2);

  for (long i = 0; i < n; i++) // must offload
    for (long j = 0; j <= i; j++)
      m[i * n + j] += v[i] * v[j];
  SHOW(m, n * n);

  // Reads the lower triangle and writes the upper one of the same matrix.
  for (long i = 0; i < n; i++) // must offload
    for (long j = i + 1; j < n; j++)
      m[i * n + j] ^= m[j * n + i];
  SHOW(m, n * n);

  for (long i = 0; i < n; i++) // must offload
    for (long j = 0; j <= i; j++)
      packed[i * (i + 1) / 2 + j] += m[i * n + j];
  SHOW(packed, n * (n + 1) / 2);
  free(m), free(v), free(packed);
}

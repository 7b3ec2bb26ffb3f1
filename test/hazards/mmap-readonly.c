// expect: offload
// The inputs lie in a read-only mapping, so copying them back faults even when
// nothing changed.
#include "case.h"
#include <sys/mman.h>

NOINLINE static void difference(unsigned *out, const unsigned *in, int n) {
  for (int i = 0; i < n - 1; i++) // must offload
    out[i] = in[i + 1] - in[i];
}

NOINLINE static void clamp(unsigned *a, unsigned limit, int n) {
  for (int i = 0; i < n; i++) // must offload
    if (a[i] > limit)
      a[i] = limit;
}

int main(void) {
  int n = opaque(50021);
  size_t bytes = n * sizeof(unsigned);
  unsigned *in = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(in != MAP_FAILED);
  fill(in, n);
  CHECK(mprotect(in, bytes, PROT_READ) == 0);
  unsigned *out = random_uints(n);

  difference(out, in, n);
  SHOW(out, n);
  clamp(in, opaque(0xffffffffu), n); // The store in this loop never runs.
  SHOW(in, n);
  CHECK(munmap(in, bytes) == 0);
  free(out);
}

// expect: offload
// A short loop whose counter crosses 2^31 or 2^32 breaks any 32-bit index
// arithmetic.
#include "case.h"

NOINLINE static void label(int64_t *out, int64_t first, int64_t end) {
  for (int64_t i = first; i < end; i++) // must offload
    out[i - first] = i * 5 + i / 3;
}

int main(void) {
  int64_t n = opaque(30011);
  int64_t *out = NEW(int64_t, n);
  int64_t edges[] = {1LL << 31, 1LL << 32, -(1LL << 31), 1LL << 60};
  for (int k = 0; k < 4; k++) {
    int64_t first = opaque(edges[k]) - n / 2;
    label(out, first, first + n);
    SHOW(out, n);
  }
  free(out);
}

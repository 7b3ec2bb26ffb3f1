// Addresses that no range can serve: misaligned ones, and wild ones that follow
// an error exit. Kernels must not fault, and the CPU must give the result.
// expect: rollback
#include "../hazards/case.h"

NOINLINE static void load_bytes(double *out, const char *bytes,
                                const int *offsets, int n) {
  for (int i = 0; i < n; i++)
    out[i] = *(const double *)(bytes + offsets[i]);
}

NOINLINE static void scatter(double *out, const long *to, int n) {
  for (int i = 0; i < n; i++) {
    if (to[i] < 0)
      exit(0);
    out[to[i]] = out[to[i]] * 0.5 + i;
  }
}

int main(void) {
  int n = opaque(2001), *offsets = NEW(int, n);
  long *to = NEW(long, n);
  double *out = random_reals(n);
  for (int i = 0; i < n; i++) {
    offsets[i] = 8 * (rnd() % 1000) + (i == 1500);
    to[i] = opaque(i < 900 ? i : i == 900 ? -1 : (long)rnd() << 20);
  }
  load_bytes(out, (const char *)random_reals(n), offsets, n);
  SHOW(out, n);
  scatter(out, to, n);
}

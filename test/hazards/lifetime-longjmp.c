// expect: offload
// longjmp leaves a function after its loop wrote data, skipping anything placed
// on the return path.
#include "case.h"
#include <setjmp.h>

static jmp_buf escape;
static unsigned *data;

NOINLINE static void bail_out(int t) {
  if (t == opaque(3))
    longjmp(escape, 1);
}

NOINLINE static void iterate(unsigned *a, int n) {
  for (int t = 0; t < 10; t++) {
    for (int i = 0; i < n; i++) // must offload
      a[i] = a[i] * 3 + t;
    bail_out(t);
  }
}

int main(void) {
  const int n = opaque(30011);
  data = random_uints(n);
  if (setjmp(escape) == 0)
    iterate(data, n);
  SHOW(data, n);
  data[n / 2] = 0;
  if (setjmp(escape) == 0)
    iterate(data, n);
  SHOW(data, n);
  free(data);
}

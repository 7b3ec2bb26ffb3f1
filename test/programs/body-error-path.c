// An error path is first skipped and then taken, half way through.
// expect: offload
#include "../hazards/case.h"
#include <assert.h>

static unsigned *a;
static int n;

static void report(void) { SHOW(a, n); }

NOINLINE static void halve(unsigned forbidden) {
  for (int i = 0; i < n; i++) { // must offload
    assert(a[i] != 1);
#ifdef NEAR_MISS
    printf("%u\n", a[i]);
#endif
    if (a[i] == forbidden) {
      printf("bad value at %d\n", i);
      exit(3);
    }
    a[i] /= 2;
  }
}

int main(void) {
  n = opaque(3001);
  a = random_uints(n);
  atexit(report);
  halve(0);
  halve(a[n / 2]);
}

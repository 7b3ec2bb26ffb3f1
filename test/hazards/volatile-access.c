// expect: cpu
// Volatile accesses in an otherwise parallel loop must all happen on the host
// and in order.
#include "case.h"

static volatile int progress;
static volatile unsigned visits;

int main(void) {
  int n = opaque(30011);
  unsigned *a = random_uints(n), *b = random_uints(n);
  volatile unsigned *port = b;

  for (int i = 0; i < n; i++) {
    a[i] = a[i] * 3 + 1;
    progress = i;
    visits = visits + 1;
  }
  for (int i = 0; i < n; i++)
    port[i] = port[i] + a[i];

  unsigned counters[] = {progress, visits};
  SHOW(counters, 2);
  SHOW(b, n);
  free(a), free(b);
}

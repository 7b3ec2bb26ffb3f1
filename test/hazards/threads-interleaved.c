// expect: offload
// Two threads update the even and the odd elements of one array, so neither may
// write back the other's.
#include "case.h"
#include <pthread.h>

static unsigned *a;
static int n;

static void *work(void *argument) {
  int first = (int)(intptr_t)argument, count = n;
  unsigned *mine = a;
  for (int round = 0; round < 8; round++) {
    for (int i = first; i < count; i += 2) // must offload
      mine[i] = mine[i] * 5 + i + round;
    sched_yield();
  }
  return NULL;
}

int main(void) {
  n = opaque(20011);
  a = random_uints(n);
  pthread_t threads[2];
  for (intptr_t t = 0; t < 2; t++)
    CHECK(pthread_create(&threads[t], NULL, work, (void *)t) == 0);
  for (int t = 0; t < 2; t++)
    CHECK(pthread_join(threads[t], NULL) == 0);
  SHOW(a, n);
  free(a);
}

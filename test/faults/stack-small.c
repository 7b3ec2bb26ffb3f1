// The driver needs more stack than this thread has.
// flags: -pthread
// expect: cpu
#include "../hazards/case.h"

#include <pthread.h>

enum { N = 4096 };

double state[N];

static void *fill_state(void *unused) {
  for (int i = 0; i < N; i++)
    state[i] = i * 0.5;
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t worker;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 10);
  CHECK(pthread_create(&worker, &attributes, fill_state, NULL) == 0);
  pthread_join(worker, NULL);
  SHOW(state, N);
}

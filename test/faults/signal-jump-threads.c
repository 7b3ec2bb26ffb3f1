// Thousands of jumps out of a timer's handler land anywhere, the runtime
// included. Another thread's loop must then not wait for the runtime's lock.
// flags: -pthread
// expect: offload
#include "../hazards/case.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { N = 64, ROUND_COUNT = 2000 };

static double state[N];
static sigjmp_buf recovery;

static void jump_out(int number) { siglongjmp(recovery, number); }

NOINLINE static void *advance(void *unused) {
  for (int i = 0; i < N; i++) // must offload
    state[i] = i;
  return unused;
}

int main(void) {
  advance(NULL);
  signal(SIGALRM, jump_out);
  for (volatile int round = 0; round < ROUND_COUNT; round++) {
    if (sigsetjmp(recovery, 1))
      continue;
    struct itimerval timer = {.it_value.tv_usec = 1 + round * 37 % 200};
    setitimer(ITIMER_REAL, &timer, NULL);
    for (;;)
      advance((void *)opaque(0));
  }
  pthread_t other;
  pthread_create(&other, NULL, advance, NULL);
  pthread_join(other, NULL);
  SHOW(state, N);
}

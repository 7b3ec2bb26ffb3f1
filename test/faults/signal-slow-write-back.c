// The simulator needs longer for a full queue of launches than a trampoline
// first waits. The handler must still run, and see the completed steps.
// expect: offload
#include "../hazards/case.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { N = 1 << 17 };

static double state[N];
static volatile sig_atomic_t step_count;
static volatile sig_atomic_t is_done;
static volatile sig_atomic_t is_current;

static void check_state(int number) {
  is_current = state[N - 1] >= step_count;
  is_done = 1;
}

int main(void) {
  signal(SIGALRM, check_state);
  struct itimerval timer = {.it_value.tv_usec = 500000};
  setitimer(ITIMER_REAL, &timer, NULL);
  for (int step = 1; !is_done; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    step_count = step;
  }
  printf("%d\n", is_current);
}

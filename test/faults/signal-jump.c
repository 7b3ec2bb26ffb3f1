// Handlers for a timer and for a fault jump out of a time loop, again and
// again.
//
// expect: offload
#include "../hazards/case.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { N = 2048, ROUND_COUNT = 40 };

static double state[N];
static volatile sig_atomic_t completed_steps;
static sigjmp_buf recovery;

static void jump_out(int number) { siglongjmp(recovery, number); }

NOINLINE static void run_steps(volatile int *bad_pointer, int fault_step) {
  for (int step = 1;; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    completed_steps = step;
    if (step == fault_step)
      *bad_pointer = 1;
  }
}

int main(void) {
  signal(SIGALRM, jump_out);
  signal(SIGSEGV, jump_out);
  for (volatile int round = 0; round < ROUND_COUNT; round++) {
    completed_steps = 0;
    double start = state[N - 1];
    if (!sigsetjmp(recovery, 1)) {
      struct itimerval timer = {.it_value.tv_usec = 300 + 170 * round};
      if (round % 2)
        setitimer(ITIMER_REAL, &timer, NULL);
      run_steps((int *)opaque(8), round % 2 ? -1 : round + 1);
    }
    CHECK(state[N - 1] - start >= completed_steps);
  }
  // The program sees its own handler, never the runtime's.
  printf("%d\n", signal(SIGALRM, SIG_DFL) == jump_out);
}

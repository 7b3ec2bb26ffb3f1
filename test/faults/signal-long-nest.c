// A handler must not wait for a nest that outlasts a batch job's grace period.
// expect: cpu
#include "../hazards/case.h"

#include <signal.h>
#include <sys/time.h>

enum { N = 4096 };

double state[N];

static void stop(int number) { exit(3); }

int main(void) {
  long step_count = opaque(1L << 30);
  signal(SIGVTALRM, stop);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, 0);
  for (long step = 0; step < step_count; step++)
    for (int i = 0; i < N; i++)
      state[i] = state[i] / 2 + step;
}

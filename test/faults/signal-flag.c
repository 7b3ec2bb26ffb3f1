// A handler that only sets a flag moves no data, however often it runs.
// expect: offload
// RUN: %stats %t.always.json 'bytes_to_host <= 2 * 8 * 4096'
#include "../hazards/case.h"

#include <signal.h>
#include <sys/time.h>

enum { N = 4096 };

volatile sig_atomic_t tick_count;
static double state[N];

static void count_tick(int number) { tick_count = tick_count + 1; }

int main(void) {
  signal(SIGALRM, count_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  int step = 0;
  for (int first = -1; first < 0 || tick_count < first + 10; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    if (step == 2)
      first = tick_count;
  }
  printf("%d\n", state[N - 1] == step);
}

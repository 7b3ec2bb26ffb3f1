// A SIGTERM handler saves an array with at least the steps that it records.
// expect: offload
// environment: POLYLIFT_SIM_PROCESSORS=1
#include "../hazards/case.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 4096 };

static double state[N];
static volatile sig_atomic_t completed_steps;

static void check_state(int number, siginfo_t *info, void *context) {
  int is_current = state[N - 1] >= completed_steps && completed_steps >= 20;
  printf("signal %d, from a child: %d, current: %d\n", number,
         info->si_pid != getpid(), is_current);
  exit(0);
}

// Sends the signal once it has read that step 20 is complete.
static FILE *start_scheduler(void) {
  int channel[2], step = 0;
  CHECK(pipe(channel) == 0);
  if (fork() > 0)
    return fdopen(channel[1], "w");
  close(channel[1]);
  FILE *input = fdopen(channel[0], "r");
  while (fscanf(input, "%d", &step) == 1)
    if (step == 20)
      kill(getppid(), SIGTERM);
  _exit(0);
}

int main(void) {
  FILE *progress = start_scheduler();
  struct sigaction action = {.sa_sigaction = check_state,
                             .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGTERM, &action, NULL);
  for (int step = 1;; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    completed_steps = step;
    if (step <= 20) {
      fprintf(progress, "%d\n", step);
      fflush(progress);
    }
  }
}

// A process that is killed leaves the step that it has reported in its file.
// Only the child offloads, and it has no exit at which to write statistics.
// RUN: %sim POLYLIFT_OFFLOAD=always POLYLIFT_LOG=- %t.offloaded 2>&1 | grep launch
#include "../hazards/case.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 4096, LAST_STEP = 30 };

int main(void) {
  int channel[2], descriptor = fileno(tmpfile()), reported = 0;
  CHECK(!ftruncate(descriptor, N * sizeof(double)) && !pipe(channel));
  double *state = mmap(NULL, N * sizeof(double), PROT_READ | PROT_WRITE,
                       MAP_SHARED, descriptor, 0);
  pid_t worker = fork();
  if (worker == 0) {
    FILE *output = fdopen(channel[1], "w");
    for (int step = 1;; step++) {
      for (int i = 0; i < N; i++)
        state[i] += 1;
      fprintf(output, "%d\n", step);
      fflush(output);
      while (opaque(step) == LAST_STEP) {
      }
    }
  }
  FILE *input = fdopen(channel[0], "r");
  while (reported < LAST_STEP && fscanf(input, "%d", &reported) == 1) {
  }
  kill(worker, SIGKILL);
  waitpid(worker, NULL, 0);
  printf("reported %d, file has %g\n", reported, state[N / 2]);
}

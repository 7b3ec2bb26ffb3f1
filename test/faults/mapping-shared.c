// Another process sees each step in a shared mapping, and changes its input,
// with no call that names the bytes.
// expect: offload
#include "../hazards/case.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 4096, STEP_COUNT = 5 };

struct shared {
  volatile int produced, consumed;
  double output[N], input[N];
};

static void exchange(int flags, int descriptor) {
  struct shared *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  fflush(stdout);
  if (fork() == 0) {
    for (int step = 1; step <= STEP_COUNT; step++) {
      while (shared->produced != step)
        usleep(100);
      printf("%g\n", shared->output[N - 1]);
      shared->input[N - 1] = 100 * step;
      shared->consumed = step;
    }
    fflush(stdout);
    _exit(0);
  }
  double *output = shared->output;
  const double *input = shared->input;
  for (int step = 1; step <= STEP_COUNT; step++) {
    for (int i = 0; i < N; i++) // must offload
      output[i] += input[i] + 1;
    shared->produced = step;
    while (shared->consumed != step) {
    }
  }
  wait(NULL);
  munmap(shared, sizeof *shared);
}

int main(void) {
  int descriptor = fileno(tmpfile());
  CHECK(ftruncate(descriptor, sizeof(struct shared)) == 0);
  exchange(MAP_SHARED, descriptor);
  exchange(MAP_SHARED | MAP_ANONYMOUS, -1);
}

// A thread is cancelled only at its own cancellation points, and its cleanup
// handler and its joiner then see current data.
// flags: -pthread
// expect: offload
#include "../hazards/case.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { N = 4096, BATCH_STEPS = 60 };

static double state[N];
static atomic_int completed_steps;
static FILE *log_file;

static void *run_batches(void *unused) {
  for (int step = 1;; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    atomic_store_explicit(&completed_steps, step, memory_order_relaxed);
    if (step % BATCH_STEPS == 0)
      pthread_testcancel();
  }
}

NOINLINE static void log_steps(void) {
  atomic_store(&completed_steps, 1);
  for (int step = 1;; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    if (step % BATCH_STEPS == 0) {
      fputc('.', log_file);
      fflush(log_file);
    }
  }
}

static void print_state(void *label) {
  printf("%s: %d\n", (char *)label,
         state[N - 1] > 0 && (int)state[N - 1] % BATCH_STEPS == 0);
}

static void *run_logged_batches(void *unused) {
  pthread_cleanup_push(print_state, "cleanup");
  log_steps();
  pthread_cleanup_pop(0);
  return unused;
}

static void *run_until_cancelled(void *unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (int step = 1;; step++) {
    for (int i = 0; i < N; i++) // must stay on the CPU
      state[i] += 1;
    atomic_store_explicit(&completed_steps, step, memory_order_relaxed);
  }
}

static void start_and_cancel(void *(*function)(void *)) {
  pthread_t worker;
  completed_steps = state[N - 1] = 0;
  pthread_create(&worker, NULL, function, NULL);
  while (!completed_steps)
    usleep(100);
  pthread_cancel(worker);
  pthread_join(worker, NULL);
}

int main(void) {
  log_file = fopen("/dev/null", "w");
  start_and_cancel(run_batches);
  print_state("joined");
  start_and_cancel(run_logged_batches);
  print_state("joined");
  start_and_cancel(run_until_cancelled);
  printf("%d\n", state[N - 1] >= completed_steps);
}

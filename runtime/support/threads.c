#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

static cpu_set_t cpu_affinity;
unsigned recorded_cpu_count = 1;

void record_cpu_affinity(void) {
  if (sched_getaffinity(0, sizeof cpu_affinity, &cpu_affinity) == 0)
    recorded_cpu_count = CPU_COUNT(&cpu_affinity);
}

sigset_t block_signals(void) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  return previous;
}

bool spawn_thread(void *(*function)(void *), void *argument) {
  sigset_t previous = block_signals();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (CPU_COUNT(&cpu_affinity))
    pthread_attr_setaffinity_np(&attributes, sizeof cpu_affinity,
                                &cpu_affinity);
  pthread_t thread;
  int status = pthread_create(&thread, &attributes, function, argument);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return status == 0;
}

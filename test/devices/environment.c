// The driver is asked for one work queue, but the environment never shows it,
// not even to another thread during start-up.
// RUN: %cc -O2 -pthread %s -o %t
// DEFINE: %{run} = %sim POLYLIFT_OFFLOAD=always POLYLIFT_SIM_TRACE=1
// RUN: %{run} %t 2> %t.log | grep -x 'leaked: 0'
// RUN: grep 'work queues: 1' %t.log
// RUN: %{run} CUDA_DEVICE_MAX_CONNECTIONS=4 %t 2>&1 | grep 'work queues: 4'
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 4096 };

double state[N];
static atomic_int is_watching, is_finished, has_leaked;

static void *watch_environment(void *unused) {
  for (is_watching = 1; !is_finished;)
    has_leaked |= getenv("CUDA_DEVICE_MAX_CONNECTIONS") != NULL;
  return unused;
}

int main(void) {
  pthread_t watcher;
  pthread_create(&watcher, NULL, watch_environment, NULL);
  while (!is_watching) {
  }
  for (int i = 0; i < N; i++)
    state[i] += 1;
  is_finished = 1;
  pthread_join(watcher, NULL);
  printf("leaked: %d\n", has_leaked);
}

// Threads hand an array over through a volatile flag, and through a pipe.
// flags: -pthread
// expect: offload
#include "../hazards/case.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum { N = 4096 };

static double state[N];
static volatile int is_ready, is_consumed;
static int channel[2];

static void *consume(void *unused) {
  char byte;
  while (!is_ready)
    sched_yield();
  printf("%g\n", state[N - 1]);
  is_consumed = 1;
  CHECK(read(channel[0], &byte, 1) == 1);
  printf("%g\n", state[N - 1]);
  is_consumed = 2;
  return unused;
}

int main(void) {
  CHECK(pipe(channel) == 0);
  FILE *output = fdopen(channel[1], "w");
  pthread_t consumer;
  pthread_create(&consumer, NULL, consume, NULL);
  for (int round = 1; round <= opaque(2); round++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += i;
    if (round == 1) {
      is_ready = 1;
    } else {
      fputc('.', output);
      fflush(output);
    }
    while (is_consumed != round) {
    }
  }
  pthread_join(consumer, NULL);
}

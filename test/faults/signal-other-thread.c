// Another thread changes the handlers while this one has data on the device. It
// chains to the old handler, and later installs that one again.
// flags: -pthread
// expect: offload
#include "../hazards/case.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { N = 4096 };

static double state[N];
static struct sigaction replaced;
static atomic_int round_count, completed_rounds;

static void print_number(int number, siginfo_t *info, void *context) {
  printf("%d\n", number);
}

static void chain(int number, siginfo_t *info, void *context) {
  replaced.sa_sigaction(number, info, context);
}

static void *change_handlers(void *unused) {
  struct sigaction action = {.sa_sigaction = chain, .sa_flags = SA_SIGINFO};
  for (int round = 1; round <= 2; round++) {
    while (round_count != round)
      usleep(100);
    usleep(100000); // Lets the loop start, since a flag would write back.
    sigaction(SIGUSR1, round == 1 ? &action : &replaced,
              round == 1 ? &replaced : NULL);
    raise(SIGUSR1);
    completed_rounds = round;
  }
  return unused;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = print_number,
                             .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR1, &action, NULL);
  pthread_t other;
  pthread_create(&other, NULL, change_handlers, NULL);
  for (int round = 1; round <= opaque(2); round++) {
    round_count = round;
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    while (atomic_load_explicit(&completed_rounds, memory_order_relaxed) !=
           round) {
    }
  }
  pthread_join(other, NULL);
  SHOW(state, N);
}

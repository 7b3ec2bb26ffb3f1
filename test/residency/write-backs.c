// Uninstrumented code sees current memory, and the statistics record the cause
// of each write-back.
// RUN: %clang -O2 -c %S/Inputs/foreign.c -o %t.o
// RUN: %clang -O2 %s %t.o -pthread -o %t.baseline
// RUN: %cc -O2 %s %t.o -pthread -o %t
// RUN: %check-transfers %t.baseline %t
#include "Inputs/cases.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <unistd.h>

void foreign_update(double *a, int n);
void foreign_visit(void (*visit)(double *, double *, int), double *a, double *b,
                   int n);

NOINLINE static void relax(double *a, double *b, int n) {
  smooth(b, a, n);
  smooth(a, b, n);
}

static void other_compiler(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    foreign_update(a, n);
  }
}

static void callback(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++)
    foreign_visit(relax, a, b, n);
}

static void system_call(double *a, double *b, int n, int steps) {
  int descriptors[2];
  if (pipe(descriptors))
    abort();
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    if (write(descriptors[1], a + 10, 64) != 64 ||
        read(descriptors[0], a + 99, 64) != 64)
      abort();
  }
}

static atomic_int sequence_number;
static int step_count;

static void *update_alternately(void *a) {
  for (int t = 0; t < step_count; t++) {
    while (atomic_load(&sequence_number) != 2 * t + 1)
      usleep(100);
    foreign_update(a, N);
    atomic_store(&sequence_number, 2 * t + 2);
  }
  return NULL;
}

static void other_thread(double *a, double *b, int n, int steps) {
  pthread_t thread;
  step_count = steps;
  pthread_create(&thread, NULL, update_alternately, a);
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    atomic_store(&sequence_number, 2 * t + 1);
    while (atomic_load(&sequence_number) != 2 * t + 2)
      continue;
  }
  pthread_join(thread, NULL);
}

static jmp_buf jump_buffer;

NOINLINE static void relax_and_jump(double *a, double *b, int n) {
  relax(a, b, n);
  relax(a, b, n);
  longjmp(jump_buffer, 1);
}

static void jump(double *a, double *b, int n, int steps) {
  for (volatile int t = 0; t < opaque(steps); t++) {
    if (!setjmp(jump_buffer))
      relax_and_jump(a, b, n);
    print_hash(a, n);
  }
}

static double *array_at_exit;

static void print_at_exit(void) { print_hash(array_at_exit, N); }

static void exit_handler(double *a, double *b, int n, int steps) {
  array_at_exit = a;
  atexit(print_at_exit);
  for (int t = 0; t < opaque(steps); t++)
    relax(a, b, n);
  exit(0);
}

// The string is computed on the device, and only its bytes are written back.
static void device_text(double *a, double *b, int n, int steps) {
  char *text = calloc(n + 1, 1);
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    for (int i = 0; i < n; i++)
      text[i] = i % 100 == 99 ? 0 : 'a' + (i + t) % 26;
    printf("%s %.5s %zu\n", text + 50, text + 1000, strlen(text + 2050));
  }
  free(text);
}

// The loop exhausts the hook budget, which disables instrumentation.
static void long_host_phase(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    unsigned index = t;
    for (int k = 0; k < 300000; k++) {
      index = (index * 29 + (a[index] > 0) + 7) % N;
      a[index] += 1;
    }
  }
}

int main(int argc, char **argv) {
  static const struct time_loop cases[] = {
      EXPECT_WRITE_BACK(other_compiler, "foreign_update"),
      EXPECT_WRITE_BACK(callback, "return from relax"),
      EXPECT_WRITE_BACK(system_call, "write"),
      EXPECT_WRITE_BACK(other_thread, "an atomic operation"),
      EXPECT_WRITE_BACK(jump, "longjmp"),
      EXPECT_WRITE_BACK(long_host_phase, "a long stretch of host code"),
      EXPECT_RESIDENT(exit_handler, 0),
      EXPECT_RESIDENT(device_text, FEW_ELEMENTS_BYTES),
  };
  return run_cases(cases, COUNT(cases), argc, argv);
}

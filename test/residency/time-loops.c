// Data stays resident across the host code that is typical of time loops.
// RUN: %clang -O2 %s -lm -o %t.baseline
// RUN: %cc -O2 %s -lm -o %t
// RUN: %check-transfers %t.baseline %t
// RUN: %cc -O3 -g -fPIC -D_FORTIFY_SOURCE=2 %s -lm -o %t
// RUN: %check-transfers %t.baseline %t
#include "Inputs/cases.h"

#include <math.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

NOINLINE static void swap_pointers(double **a, double **b) {
  double *old = *a;
  *a = *b;
  *b = old;
}

static void pointer_swap(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    smooth(b, a, n);
    swap_pointers(&a, &b);
  }
}

NOINLINE static void relax(double *a, double *b, int n) {
  smooth(b, a, n);
  smooth(a, b, n);
}

static void (*volatile relax_pointer)(double *, double *, int) = relax;

static void function_pointer(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++)
    relax_pointer(a, b, n);
}

NOINLINE static void relax_recursively(double *a, double *b, int n, int depth) {
  relax(a, b, n);
  if (depth > 0)
    relax_recursively(a, b, n / 2, depth - 1);
  relax(b, a, n);
}

static void recursion(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++)
    relax_recursively(a, b, n, 2);
}

static void timers(double *a, double *b, int n, int steps) {
  double seconds = 0;
  for (int t = 0; t < opaque(steps); t++) {
    struct timeval day;
    struct timespec monotonic;
    struct rusage usage;
    gettimeofday(&day, NULL);
    relax(a, b, n);
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    getrusage(RUSAGE_SELF, &usage);
    seconds += day.tv_sec + monotonic.tv_sec + usage.ru_utime.tv_sec + clock();
  }
  printf("%d\n", seconds > 0);
}

NOINLINE static void report(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stdout, format, arguments);
  va_end(arguments);
  fflush(stdout);
}

char label[64] = "step";

static void printing(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    printf("%d %g\n", t, sin(t) + erfc(t) + sqrt(t));
    sprintf(label, "step %d", t);
    if (strcmp(label, "step 2"))
      report("%5.*s|%ld|%Lg|%s\n", 6, label, (long)t, (long double)t, label);
    puts(label);
  }
}

static void reduction(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i] * b[i];
    printf("%a\n", sqrt(sum));
  }
}

static void few_elements(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    a[0] = a[n - 2];
    a[n / 2] += t;
    printf("%a\n", b[t + 1]);
  }
}

static void column(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    for (int i = n - 7; i > 0; i -= n / 8)
      printf("%a\n", a[i]);
  }
}

// The arrays overlap, so the second loop's guard keeps it on the CPU.
static void fallback(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    smooth(a + 100 + n / N, a + 100, n / 256);
  }
}

static void bulk_copies(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    memcpy(b, a, n * sizeof *a);
    relax(b, a, n);
    memset(a + n / 2, 0, n / 4 * sizeof *a);
  }
}

// The function table of NVTX's header, with a profiler attached.
__attribute__((weak)) struct {
  int state;
  int (*range_push)(const char *);
} nvtxGlobals_v3 = {0, puts};

static void profiled(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    if (nvtxGlobals_v3.range_push)
      nvtxGlobals_v3.range_push("relax");
    relax(a, b, n);
  }
}

#if __has_include(<polylift/runtime.h>)
#include <polylift/runtime.h>

// A loop around unknown calls, which must not resume in its instrumented clone.
static void queue_nothing(void *const *device, void *stream, void *context) {
  for (int i = 0; i < opaque(2); i++)
    if (!device[0] || getpid() < 0)
      abort();
}

static void call_on_device(double *a, int n) {
  polylift_buffer buffer = {a, n * sizeof *a, POLYLIFT_UPDATES};
  polylift_callOnDevice(queue_nothing, NULL, &buffer, 1);
}
#else
static void call_on_device(double *a, int n) {}
#endif

static void host_function(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    relax(a, b, n);
    call_on_device(a, n);
  }
}

int main(int argc, char **argv) {
  static const struct time_loop cases[] = {
      EXPECT_RESIDENT(pointer_swap, 0),
      EXPECT_RESIDENT(function_pointer, 0),
      EXPECT_RESIDENT(recursion, 0),
      EXPECT_RESIDENT(timers, 0),
      EXPECT_RESIDENT(printing, 0),
      EXPECT_RESIDENT(reduction, FEW_ELEMENTS_BYTES),
      EXPECT_RESIDENT(few_elements, FEW_ELEMENTS_BYTES),
      EXPECT_RESIDENT(column, FEW_ELEMENTS_BYTES),
      EXPECT_RESIDENT(fallback, FEW_ELEMENTS_BYTES),
      EXPECT_RESIDENT(bulk_copies, 0),
      EXPECT_RESIDENT(profiled, 0),
      EXPECT_RESIDENT(host_function, 0),
  };
  return run_cases(cases, COUNT(cases), argc, argv);
}

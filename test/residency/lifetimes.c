// Dead memory is never written back, even if its address is reused.
// RUN: %clang -O2 %s -lm -o %t.baseline
// RUN: %cc -O2 %s -lm -o %t
// RUN: %check-transfers %t.baseline %t
#include "Inputs/cases.h"

#include <sys/mman.h>

NOINLINE static void blend(double *a, double *scratch, int n) {
  for (int i = 0; i < n; i++)
    scratch[i] = a[i] * 2;
  smooth(a, scratch, n);
}

static void heap(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    double *scratch = malloc(n * sizeof *scratch);
    blend(t % 2 ? a : b, scratch, n);
    free(scratch);
  }
}

NOINLINE static void blend_with_fixed_array(double *a) {
  double scratch[N];
  blend(a, scratch, N);
}

// Reuses the stack addresses of another function's array.
NOINLINE static double reuse_stack(int seed) {
  volatile double local[N];
  for (int i = 0; i < N; i++)
    local[i] = seed;
  fflush(NULL);
  return local[seed] + local[N / 2];
}

static void stack(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    blend_with_fixed_array(a);
    {
      double scratch[n];
      blend(b, scratch, n);
    }
    printf("%g\n", reuse_stack(t));
  }
}

NOINLINE static void accumulate(double *a, double *sum, int n) {
  for (int i = 0; i < n; i++) {
    sum[i] += a[i];
    a[i] = sum[i] / 2 + 1;
  }
}

// A zero-initialised block is uploaded, but never written back.
static void zeroed(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    double *sum = calloc(n, sizeof *sum);
    accumulate(t % 2 ? a : b, sum, n);
    free(sum);
  }
}

enum { SMALL = 512, SMALL_BYTES = SMALL * sizeof(double) };

static void reallocated(double *a, double *b, int n, int steps) {
  double *sum = create_random_array(SMALL, 3);
  for (int t = 0; t < opaque(steps); t++) {
    smooth(b, a, n);
    accumulate(a, sum, n / N * SMALL);
    sum = realloc(sum, t % 2 ? SMALL_BYTES : 1 << 20);
  }
  print_hash(sum, SMALL);
  free(sum);
}

static void mapped(double *a, double *b, int n, int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    double *sum = mmap(NULL, SMALL_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    smooth(b, a, n);
    accumulate(a, sum, n / N * SMALL);
    munmap(sum, SMALL_BYTES);
  }
}

struct samples {
  double values[SMALL];
};

NOINLINE void by_value(struct samples copy, double *a, int n) {
  accumulate(a, copy.values, n);
}

static void argument(double *a, double *b, int n, int steps) {
  static struct samples samples;
  for (int t = 0; t < opaque(steps); t++) {
    smooth(b, a, n);
    samples.values[t] = t;
    by_value(samples, a, n / N * SMALL);
  }
}

int main(int argc, char **argv) {
  static const struct time_loop cases[] = {
      EXPECT_RESIDENT(heap, 0),
      EXPECT_RESIDENT(stack, 0),
      EXPECT_RESIDENT(zeroed, N * sizeof(double)),
      EXPECT_RESIDENT(reallocated, 2 * SMALL_BYTES),
      EXPECT_RESIDENT(mapped, 2 * SMALL_BYTES),
      EXPECT_RESIDENT(argument, SMALL_BYTES),
  };
  return run_cases(cases, COUNT(cases), argc, argv);
}

// A program of several time loops, for check_transfers.py. Without arguments it
// lists the cases; with a case name and a step count it runs one.
#ifndef CASES_H
#define CASES_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { N = 4096, FEW_ELEMENTS_BYTES = 512 };

struct time_loop {
  const char *name;
  void (*run)(double *a, double *b, int n, int steps);
  int bytes_per_step;
  const char *write_back_cause; // Expected in each step, unless empty.
};

#define EXPECT_RESIDENT(name, bytes_per_step) {#name, name, bytes_per_step, ""}
#define EXPECT_WRITE_BACK(name, cause) {#name, name, 0, cause}

// As a time loop's bound, keeps the whole loop from becoming one region.
static inline int opaque(int value) {
  volatile int copy = value;
  return copy;
}

// The recurrences keep the next two loops on the CPU.
static inline double *create_random_array(int n, uint32_t state) {
  double *a = (double *)malloc(n * sizeof *a);
  for (int i = 0; i < n; i++) {
    state = (state ^ (state >> 13)) * 1664525 + 1013904223;
    a[i] = state / 4294967296.0;
  }
  return a;
}

static inline uint64_t compute_hash(const void *data, size_t bytes) {
  uint64_t hash = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211u;
  return hash;
}

static inline void print_hash(const double *a, int n) {
  printf("%016llx\n", (unsigned long long)compute_hash(a, n * sizeof *a));
}

static inline void smooth(double *to, const double *from, int n) {
  for (int i = 1; i < n - 1; i++)
    to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
}

static inline int run_cases(const struct time_loop *cases, int count, int argc,
                            char **argv) {
  for (const struct time_loop *c = cases; c < cases + count; c++) {
    if (argc != 3) {
      printf("%s\t%d\t%s\n", c->name, c->bytes_per_step, c->write_back_cause);
    } else if (!strcmp(argv[1], c->name)) {
      double *a = create_random_array(N, 1), *b = create_random_array(N, 2);
      c->run(a, b, N, atoi(argv[2]));
      print_hash(a, N);
      print_hash(b, N);
      free(a);
      free(b);
    }
  }
  return 0;
}

#endif

// Clauses whose result does not depend on the team leave a loop offloadable.
// flags: -fopenmp
// expect: offload
#include "../hazards/case.h"

#include <omp.h>

enum { N = 1000 };

static double a[N];

NOINLINE static void keep_last_values(int count) {
  double last_value = -1;
  int i = -1, position = 3, scale = 2;
#pragma omp parallel for lastprivate(last_value, i) schedule(guided)
  for (i = 0; i < count; i++) { // must offload
    last_value = i * 0.5;
    a[i] = last_value;
  }
#pragma omp parallel for linear(position : 2) firstprivate(scale)
  for (int j = 0; j < count; j++) { // must offload
    a[j] += position * scale;
    position += 2;
  }
  printf("%g %d %d\n", last_value, i, position);
}

NOINLINE static void reduce(int count, const unsigned *words) {
  double sum = 1, largest = 0;
  unsigned mixed = 5, smallest = -1;
  int found = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 7)
  for (int i = 0; i < count; i++) // must offload
    sum += a[i];
#pragma omp parallel for reduction(max : largest)
  for (int i = 0; i < count; i++) // must offload
    if (a[i] > largest)
      largest = a[i];
#pragma omp parallel for reduction(^ : mixed) reduction(min : smallest)
  for (int i = 0; i < count; i++) { // must offload
    mixed ^= words[i];
    smallest = words[i] < smallest ? words[i] : smallest;
  }
#pragma omp parallel for reduction(| : found)
  for (int i = 0; i < count; i++) // must offload
    if (words[i] % 100 == 0)
      found = 1;
  printf("%g %g %x %x %d\n", sum, largest, mixed, smallest, found);
}

static void print_team_size(void) {
#pragma omp parallel
#pragma omp single
  printf("%d\n", omp_get_num_threads());
}

// num_threads neither moves to an offloaded region, nor leaks out of one.
NOINLINE static void request_threads(int count, int is_parallel) {
  int team_size = 0;
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 0)
    team_size = omp_get_num_threads();
#pragma omp parallel for
  for (int i = 0; i < count; i++) // must offload
    a[i] += 0.5 * i;
  printf("%d\n", team_size);
#pragma omp parallel for num_threads(7) if (is_parallel)
  for (int i = 0; i < count; i++) // must offload
    a[i] *= 3;
  print_team_size();
}

int main(void) {
  int count = opaque(N);
  keep_last_values(count);
  reduce(count, random_uints(N));
  request_threads(count, opaque(1));
  request_threads(count, opaque(0));
  SHOW(a, N);
}

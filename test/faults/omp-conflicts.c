// No annotation asserts independence, so each invocation is checked.
// flags: -fopenmp
// expect: offload
#include "../hazards/case.h"

enum { N = 2000, COLOUR_COUNT = 20 };

int main(void) {
  int count = opaque(N), *bins = NEW(int, N), *order = NEW(int, N + 1);
  int *pairs = NEW(int, N), *coloured = NEW(int, COLOUR_COUNT *N);
  double *a = random_reals(N + 1);
  for (int i = 0; i <= count; i++)
    order[i] = opaque(count - i);
  for (int i = 0; i < count; i++)
    bins[i] = opaque(i * 7 % 100), pairs[i] = i / 2;
  for (int i = 0; i < COLOUR_COUNT * count; i++)
    coloured[i] = opaque((i * 7 + i / count) % count);

#pragma omp parallel for num_threads(1)
  for (int i = 0; i < count; i++) // must stay on the CPU
    a[bins[i]] = a[bins[i]] / 1.001 + i;
  SHOW(a, N);
  // Each pair of iterations is one thread's.
#pragma omp parallel for schedule(dynamic, 2)
  for (int i = 0; i < count; i++) // must stay on the CPU
    a[pairs[i]] = a[pairs[i]] / 3 + i;
  SHOW(a, N);
  // simd keeps a lexically forward dependence.
#pragma omp simd
  for (int i = 0; i < count; i++) // must stay on the CPU
    a[order[i]] = a[order[i + 1]] / 1.001 + 1;
  SHOW(a, N);
#pragma omp parallel for num_threads(1)
  for (int i = 0; i < count; i++) // must stay on the CPU
    a[order[i]] = a[i] + 1;
  SHOW(a, N);

#pragma omp simd
  for (int i = 0; i < count; i++) // must offload
    a[order[i]] = a[order[i]] / 1.001 + 1;
  SHOW(a, N);
  // Only iterations of one colour need be independent.
  for (int colour = 0; colour < COLOUR_COUNT; colour++) { // must offload
#pragma omp simd
    for (int i = 0; i < count; i++)
      a[coloured[colour * count + i]] = a[coloured[colour * count + i]] / 3 + i;
  }
  SHOW(a, N);
}

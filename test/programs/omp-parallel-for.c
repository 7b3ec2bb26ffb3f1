// The whole loop is one region, with its private variables and reduction.
// expect: offload
// flags: -fopenmp
#include "../hazards/case.h"

int main(void) {
  int rows = opaque(61), columns = opaque(83), j;
  unsigned *a = random_uints(rows * columns), sum = 0, t;
#ifdef NEAR_MISS
#pragma omp parallel for private(j, t) ordered
#else
#pragma omp parallel for private(j, t) reduction(+ : sum)
#endif
  for (int i = 0; i < rows; i++) // must offload
    for (j = 0; j < columns; j++) {
      t = a[i * columns + j] * 3 + i;
      a[i * columns + j] = t;
#ifdef NEAR_MISS
      if (j == 0)
#pragma omp ordered
        sum = sum * 3 ^ t;
#else
      sum += t;
#endif
    }
  SHOW(a, rows * columns);
  printf("%x\n", sum);
}

// Collapsed loops with a dynamic schedule.
// expect: offload
// flags: -fopenmp
#include "../hazards/case.h"
#include <omp.h>

int main(void) {
  int rows = opaque(61), columns = opaque(83);
  double *a = random_reals(rows * columns), *b = random_reals(rows * columns);
#ifdef NEAR_MISS
#pragma omp parallel num_threads(2)
  for (int i = omp_get_thread_num(); i < rows; i += omp_get_num_threads())
#else
#pragma omp parallel for collapse(2) schedule(dynamic)
  for (int i = 0; i < rows; i++) // must offload
#endif
    for (int j = 0; j < columns; j++)
      a[i * columns + j] += b[j * rows + i];
  SHOW(a, rows * columns);
}

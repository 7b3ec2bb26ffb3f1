// A clause of an offloaded loop does not carry over to the next team.
// flags: -fopenmp
// expect: offload
#include "../hazards/case.h"

int omp_get_num_threads(void);

int main(void) {
  int n = opaque(3000);
  unsigned *a = random_uints(n);
#pragma omp parallel for num_threads(37)
  for (int i = 0; i < n; i++) // must offload
    a[i] *= 3;
#pragma omp parallel
#pragma omp single
  printf("%d\n", omp_get_num_threads());
  SHOW(a, n);
}

// Timers and printing in the time loop leave the nests within it visible.
// expect: offload
#include "../hazards/case.h"
#include <time.h>

int main(void) {
  int n = opaque(3001);
  double *a = random_reals(n + 1);
  clock_t spent = 0;
  for (int step = 0; step < 6; step++) {
    clock_t start = clock();
    for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
      a[i + 1] = a[i] * 0.5 + step;
#else
      a[i] = a[i] * 0.5 + step;
#endif
    spent += clock() - start;
    if (step % 2)
      printf("%d %a\n", step, a[step]);
  }
  CHECK(spent >= 0);
  SHOW(a, n);
}

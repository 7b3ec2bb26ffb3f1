// Minimum and maximum, in each usual spelling.
// expect: offload
#include "../hazards/case.h"
#include <math.h>

int main(void) {
  int n = opaque(9001);
  double *a = random_reals(n), low = 2, high = -2, norm = 0;
  for (int i = 0; i < n; i++) { // must offload
    low = a[i] < low ? a[i] : low;
    if (a[i] > high) {
#ifdef NEAR_MISS
      low = high;
#endif
      high = a[i];
    }
    norm = fmax(norm, fabs(a[i]));
  }
  printf("%a %a %a\n", low, high, norm);
}

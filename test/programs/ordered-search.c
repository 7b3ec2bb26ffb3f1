// Iterations beyond the first match neither fault nor leave writes.
// expect: offload
#include "../hazards/case.h"
#include <sys/mman.h>

#ifdef NEAR_MISS
#define UPDATE(x, i) ((x)[(i) + 1] = (x)[i] / 2 + (x)[(i) + 1] / 2)
#else
#define UPDATE(x, i)
#endif

NOINLINE static long find_above(double *x, long n, double limit) {
  for (long i = 0; i < n; i++) { // must offload
    UPDATE(x, i);
    if (x[i] * x[i] > limit)
      return i;
  }
  return -1;
}

NOINLINE static double update_until(double *y, double *x, int n, int *end) {
  double sum = 0;
  int i;
  for (i = 0; i < n; i++) { // must offload
    UPDATE(x, i);
    double old = y[i];
    y[i] += x[i];
    sum += x[i] * old;
    if (old + x[i] > 5)
      break;
  }
  *end = i;
  return sum;
}

NOINLINE static double classify(double *x, int m, int n) {
  for (int i = 0; i < m; i++) // must offload
    for (int j = 0; j < n; j++) {
      UPDATE(x, i * n + j);
      if (x[i * n + j] > 5)
        return i + j / 64.0;
      if (x[i * n + j] < -5)
        return x[i * n + j];
    }
  return 0.5;
}

int main(void) {
  enum { PAGE_COUNT = 8, ELEMENT_COUNT = PAGE_COUNT * 512 };
  int n = opaque(3001), end;
  double *x = random_reals(n + 1), *y = random_reals(n);
  const int matches[] = {n, n - 1, 1500, 1499, 0};
  for (int k = 0; k < opaque(5); k++) {
    x[matches[k]] = k == 3 ? -7 : 7;
    printf("%ld %a", find_above(x, n, 4), classify(x, opaque(60), opaque(50)));
    printf(" %a\n", update_until(y, x, n, &end));
    SHOW(y, n), SHOW(&end, 1);
  }

  // The bound is far beyond the mapping, which has a match in its last element.
  double *mapped = mmap(NULL, 16 * ELEMENT_COUNT, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mapped != MAP_FAILED);
  CHECK(mprotect(mapped + ELEMENT_COUNT, 8 * ELEMENT_COUNT, PROT_NONE) == 0);
  mapped[ELEMENT_COUNT - 2] = mapped[ELEMENT_COUNT - 1] = 9;
  printf("%ld\n", find_above(mapped, opaque(2 * ELEMENT_COUNT), 4));
}

// Prefix sums keep the source order's bits.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define PREVIOUS(sum) ((sum) / 2)
#else
#define PREVIOUS(sum) (sum)
#endif

NOINLINE static long find_offsets(long *offset, const unsigned *size, int n) {
  long end = 5;
  for (int i = 0; i < n; i++) { // must offload
    offset[i] = end;
    end = PREVIOUS(end) + size[i];
  }
  return end;
}

NOINLINE static void accumulate_counts(unsigned *count, int n) {
  for (int i = n - 2; i >= 0; i--) // must offload
    count[i] += PREVIOUS(count[i + 1]);
}

NOINLINE static void integrate(double *area, const double *y, double h, int n) {
  for (int i = 1; i < n; i++) // must offload
    area[i] = PREVIOUS(area[i - 1]) + h * y[i] - y[i - 1];
}

NOINLINE static void accumulate_gathered(double *sum, const double *table,
                                         const unsigned *index, int n) {
  double total = 0;
  for (int i = 0; i < n; i++) // must offload
    sum[i] = total = PREVIOUS(total) + table[index[i] % 9000];
}

// The value passes through two arrays.
NOINLINE static void leapfrog(double *a, double *b, const double *c, int n) {
  for (int i = 1; i < n; i++) { // must offload
    a[i] = PREVIOUS(b[i - 1]) + c[i];
    b[i] = a[i] + c[i] * c[i];
  }
}

NOINLINE static void sum_triangle(double *start, double *sum, const double *a,
                                  int n) {
  for (int i = 0; i < n; i++) { // must offload
    start[i] = *sum;
    for (int j = 0; j <= i; j++)
      if (a[i * n + j] > 0)
        *sum = PREVIOUS(*sum) + a[i * n + j];
  }
}

int main(void) {
  int n = opaque(9001);
  unsigned *size = random_uints(n);
  long *offset = NEW(long, n);
  double *a = random_reals(n), *b = random_reals(n), *c = random_reals(n);
  show_hash("end", find_offsets(offset, size, n));
  accumulate_counts(size, n);
  integrate(a, b, 0.3, n);
  SHOW(offset, n), SHOW(size, n), SHOW(a, n);
  accumulate_gathered(b, c, size, n);
  leapfrog(a, b, c, n);
  SHOW(a, n), SHOW(b, n);
  sum_triangle(a, b, c, opaque(70));
  SHOW(a, n), SHOW(b, 1);
}

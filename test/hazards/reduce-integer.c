// expect: offload
// Integer reductions over a freshly written array must keep their initial
// values, wraparound and first-index ties.
#include "case.h"

int main(void) {
  int n = opaque(200003);
  unsigned *in = random_uints(n), *a = NEW(unsigned, n);
  for (int i = 0; i < n; i++) // must offload
    a[i] = in[i] * 9 + i;

  unsigned sum = opaque(17), parity = opaque(5), product = opaque(3),
           least = opaque(0xffffffffu);
  int64_t wide = opaque(-1000);
  for (int i = 0; i < n; i++) { // must offload
    sum += a[i];
    parity ^= a[i];
    product *= a[i] | 1;
    least = a[i] < least ? a[i] : least;
    wide -= (int)a[i];
  }
  unsigned best = 0;
  int first_best = -1;
  for (int i = 0; i < n; i++) // must offload
    if (a[i] % 1000 > best)
      best = a[i] % 1000, first_best = i;

  int64_t results[] = {sum, parity, product, least, wide, best, first_best};
  SHOW(results, 7);
  free(in), free(a);
}

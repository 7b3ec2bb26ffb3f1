// Conditional appends keep their order, and leave later elements unchanged.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define THRESHOLD(count) (1.0 / (3 + (count)))
#else
#define THRESHOLD(count) 0.3
#endif

struct entry {
  double value;
  long index;
};

NOINLINE static int select_entries(struct entry *out, const double *x, int n) {
  int count = 0;
  for (int i = 0; i < n; i++) // must offload
    if (x[i] * x[i] > THRESHOLD(count))
      out[count++] = (struct entry){x[i], i};
  return count;
}

NOINLINE static size_t remove_small(double *x, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++) // must offload
    if (x[i] > THRESHOLD(count))
      x[count++] = x[i];
  return count;
}

NOINLINE static double *split_large(double *out, const double *x, int n) {
  double *next = out;
  for (int i = 0; i < n; i++) { // must offload
    *next++ = x[i];
    if (x[i] > THRESHOLD(next - out))
      *next++ = x[i] / 2;
  }
  return next;
}

NOINLINE static void expand(double *x, const double *packed, int n, int last) {
  for (int i = 0; i < n; i++) // must offload
    if (x[i] > THRESHOLD(last))
      x[i] = packed[--last];
}

int main(void) {
  int n = opaque(5003);
  double *x = random_reals(n), *out = random_reals(2 * n);
  show_hash("count", select_entries((struct entry *)out, x, n));
  SHOW(out, 2 * n);
  show_hash("count", split_large(out, x, n) - out);
  SHOW(out, 2 * n);
  expand(x, out, n, n);
  SHOW(x, n);
  show_hash("count", remove_small(x, n));
  SHOW(x, n);
}

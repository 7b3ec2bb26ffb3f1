// A bucket scatter is stable.
// expect: offload
#include "../hazards/case.h"

enum { BUCKET_COUNT = 300 };

#ifdef NEAR_MISS
#define BUCKET(key, next) (((key) + (next)[0]) % BUCKET_COUNT)
#else
#define BUCKET(key, next) ((key) % BUCKET_COUNT)
#endif

NOINLINE static void find_ranks(double *rank, long *count, const unsigned *key,
                                int n) {
  for (int i = 0; i < n; i++) // must offload
    if (key[i] % 7) {
      long bucket = BUCKET(key[i], count) / 2 + 1;
      rank[i] = 0.5 * (double)--count[bucket];
    }
}

NOINLINE static void scatter(double *out, unsigned *next, const unsigned *key,
                             const double *x, int n) {
  for (int i = 0; i < n; i++) // must offload
    out[next[BUCKET(key[i], next)]++] = x[i] * 3;
}

int main(void) {
  int n = opaque(5003);
  unsigned *key = random_uints(n), *next = NEW(unsigned, BUCKET_COUNT);
  long *count = NEW(long, BUCKET_COUNT);
  double *x = random_reals(n), *out = random_reals(100 * BUCKET_COUNT);
  // In the second round the buckets overlap, so the CPU's last store must win.
  for (int capacity = 50; capacity > 0; capacity -= 45) {
    for (int b = 0; b < BUCKET_COUNT; b++)
      count[b] = next[b] = opaque(b * capacity);
    scatter(out, next, key, x, n);
    SHOW(out, 100 * BUCKET_COUNT), SHOW(next, BUCKET_COUNT);
  }
  find_ranks(x, count, key, n);
  SHOW(x, n), SHOW(count, BUCKET_COUNT);
}

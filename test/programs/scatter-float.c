// Each element gets its terms in the source's order, from however many sums.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void bin(double *sums, const unsigned *a, int n) {
  for (int i = 0; i < n; i++) // must offload
#ifdef NEAR_MISS
    sums[a[i] % 16] = sums[a[i] % 16] / 2 + a[i] / 3.0;
#else
    sums[a[i] % 16] += a[i] / 3.0;
#endif
}

NOINLINE static void deposit(float *density, const unsigned *a, int n) {
  for (int i = 0; i < n; i++) { // must offload
    unsigned cell = a[i] % 61;
    float share = (float)(a[i] % 1000) / 999;
    density[cell] += 1 - share;
    density[cell + 1] += share * 0.3f;
#ifdef NEAR_MISS
    density[cell + 2] += density[cell] / 1024;
#endif
  }
}

NOINLINE static void exchange(double *flow, const unsigned *ends, int n) {
  for (int i = 0; i < n; i++) // must offload
    for (int j = 0; j < i; j++) {
      double amount = ends[i] / (1.0 + ends[j]);
      if (amount < 2) {
        flow[ends[i] % 7] += amount;
        flow[ends[j] % 7] -= amount;
      }
#ifdef NEAR_MISS
      flow[ends[i] % 7] *= 0.99;
#endif
    }
}

int main(void) {
  int n = opaque(9001);
  static double sums[16], flow[7];
  static float density[63];
  bin(sums, random_uints(n), n);
  deposit(density, random_uints(n), n);
  exchange(flow, random_uints(n), n / 100);
  SHOW(sums, 16);
  SHOW(density, 63);
  SHOW(flow, 7);
}

// Linear congruential generators, in registers and in memory.
// expect: offload
#include "../hazards/case.h"

#ifdef NEAR_MISS
#define MIX(state) ((state) ^ 1)
#else
#define MIX(state) (state)
#endif

static double draw_real(uint64_t *state) {
  *state = MIX(*state) * 2862933555777941757u + 3037000493u;
  return (double)(*state >> 11) * 0x1p-53;
}

NOINLINE static double integrate(uint64_t seed, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) { // must offload
    double x = draw_real(&seed), y = draw_real(&seed);
    if (y < x * x)
      sum += y;
  }
  return sum + (double)seed;
}

NOINLINE static void fill_grid(double *a, int m, int n, uint64_t *seed) {
  for (int i = 0; i < m; i++) // must offload
    for (int j = 0; j < n; j++)
      a[i * n + j] = draw_real(seed);
}

// Schrage's method. The seed exceeds the modulus.
NOINLINE static long fill_minimal_standard(double *a, int n, long state) {
  for (int i = 0; i < n; i++) { // must offload
    a[i] = (double)state;
    state = 16807 * (MIX(state) % 127773) - 2836 * (state / 127773);
    if (state <= 0)
      state += 2147483647;
  }
  return state;
}

// Multiplies modulo 2^40 in floating point, by halves of 20 bits.
NOINLINE static double fill_by_halves(double *a, int n, double state,
                                      double factor) {
  double factor_high = (int)(factor * 0x1p-20);
  double factor_low = factor - 0x1p20 * factor_high;
  for (int i = 0; i < n; i++) { // must offload
    double high = (int)(state * 0x1p-20), low = state - 0x1p20 * high;
    double cross = factor_high * low + factor_low * high;
    cross -= 0x1p20 * (int)(cross * 0x1p-20);
    cross = MIX((int)cross);
    state = 0x1p20 * cross + factor_low * low;
    state -= 0x1p40 * (int)(state * 0x1p-40);
    a[i] = state * 0x1p-40;
  }
  return state;
}

// The temporaries are in memory, and the bin comes from the generator.
double radius, scale;
NOINLINE static void bin_samples(double *bins, int n, uint64_t seed) {
  for (int i = 0; i < n; i++) { // must offload
    double x = draw_real(&seed), y = draw_real(&seed);
    radius = x * x + y * y;
    if (x * x + y * y < 1) {
      scale = 9 * x + y;
      bins[(int)(9 * x + y)] += y;
    }
  }
}

int main(void) {
  int n = opaque(1517);
  double *a = random_reals(n);
  uint64_t seed = opaque(7);
  printf("%a\n", integrate(seed, n));
  bin_samples(a, n, seed);
  printf("%a %a\n", radius, scale), SHOW(a, n);
  fill_grid(a, opaque(41), opaque(37), &seed);
  SHOW(a, n), SHOW(&seed, 1);
  show_hash("state", fill_minimal_standard(a, n, opaque(2147483999)));
  SHOW(a, n);
  printf("%a\n", fill_by_halves(a, n, opaque(271828183), opaque(762939453125)));
  SHOW(a, n);
  // No state is an integer, so the kernel's check fails and the CPU runs it.
  printf("%a\n", fill_by_halves(a, n, opaque(12345) / 7.0, opaque(48271)));
  SHOW(a, n);
}

// Data picks each subscript from a few, so the loops need no inspector, though
// the time loop changes that data.
// RUN: %stats %t.always.json '[r["device_runs"] for r in regions] == [1, 1]'
// expect: offload
#include "../hazards/case.h"

NOINLINE static void advect(int steps, int n, double *speed, double *flux,
                            double *mass) {
  for (int step = 0; step < steps; step++) { // must offload
    for (int j = 2; j < n; j++) {
      int donor, upwind;
      if (speed[j] > 0) {
        donor = j - 1;
        upwind = j - 2;
      } else {
        donor = j;
        upwind = j + 1 < n ? j + 1 : n - 1;
      }
      flux[j] = speed[j] * (mass[donor] - mass[upwind] / 4);
    }
    for (int j = 2; j < n - 1; j++) {
      mass[j] += (flux[j] - flux[j + 1]) / 8;
      speed[j] = -speed[j] + mass[j] / 2;
    }
  }
}

// Only the first loop's iterations are independent.
NOINLINE static void pick(int n, const double *x, double *pairs, double *a) {
  for (int i = 0; i < n; i++) // must offload
    pairs[2 * i + (x[i] > 0 ? 1 : 0)] = x[i];
  for (int i = 1; i < n; i++)
    a[i] += a[x[i] > 0 ? i - 1 : i];
}

int main(void) {
  int n = opaque(301);
  double *speed = random_reals(n), *flux = random_reals(n),
         *mass = random_reals(n), *pairs = random_reals(2 * n);
  advect(opaque(5), n, speed, flux, mass);
  pick(n, speed, pairs, mass);
  SHOW(pairs, 2 * n);
  SHOW(mass, n);
}

// Coarsening needs enough points to fill the device, so the simulator has one
// multiprocessor.
// expect: offload
// environment: POLYLIFT_SIM_PROCESSORS=1
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

// CHECK-LABEL: plan of convolve,
// CHECK: kernel 2-D jammed
NOINLINE void convolve(int n, int m, int r, double out[n][m],
                       double in[][m + r], double weight[r][r]) {
  for (int i = 0; i < n; i++) // must offload as jammed
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int p = 0; p < r; p++)
        for (int q = 0; q <= p; q++)
          sum += weight[p][q] * in[i + p][j + q];
      out[i][j] = sum;
    }
}

// CHECK-LABEL: plan of attract,
// CHECK: kernel 1-D jammed
NOINLINE void attract(int n, int m, double *force, const double *x) {
  for (int i = 0; i < n; i++) { // must offload as jammed
    double pull = 0, mass = 1;
    for (int j = 0; j < m; j++) {
      double gap = x[j] - x[i];
      pull += gap / (gap * gap + 0.01);
      mass += gap;
    }
    force[i] = pull / mass;
  }
}

int main(void) {
  const int sizes[][3] = {{67, 71, 3}, {3, 5, 2}};
  for (int size = 0; size < 2; size++) {
    int n = sizes[size][0], m = sizes[size][1], r = sizes[size][2];
    double *out = random_reals(n * m), *in = random_reals((n + r) * (m + r));
    convolve(n, m, r, (void *)out, (void *)in, (void *)random_reals(r * r));
    SHOW(out, n * m);
    attract(n * m, r + 2, out, in);
    SHOW(out, n * m);
  }
}

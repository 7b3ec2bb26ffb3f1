// When the guard of a sequential loop fails, its inner nests are offloaded.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void advance(double *flux, const double *state, double *next,
                             int n, int step_count) {
  for (int step = 0; step < step_count; step++) { // must stay on the CPU
    for (int i = 1; i < n; i++)                   // must offload
      flux[i] = state[i] - state[i - 1];
    for (int i = 1; i < n - 1; i++) // must offload
      next[i] += 0.25 * (flux[i + 1] - flux[i]);
  }
}

NOINLINE static void record_history(double *out, const double *in,
                                    double *total, int n, int step_count) {
  for (int step = 0; step < step_count; step++) // must stay on the CPU
    for (int i = 1; i < n - 1; i++)             // must offload
      out[(step + 1) * n + i] = out[step * n + i - 1] + in[step * n + i + 1];
  *total = out[step_count * n + 1];
}

int main(void) {
  int n = opaque(1000), step_count = opaque(5), size = n * (step_count + 1);
  double *state = random_reals(size), *flux = random_reals(n), total = 0;
  advance(flux, state, state, n, step_count);
  SHOW(state, n);
  record_history(state, state, &total, n, step_count);
  SHOW(state, size), SHOW(&total, 1);
}

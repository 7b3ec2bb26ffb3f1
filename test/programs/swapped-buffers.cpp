// Time loops that exchange their buffers after each step.
// expect: offload
#include "../hazards/case.h"
#include <vector>

static void diffuse(double *next, const double *current, int n) {
  for (int i = 1; i < n - 1; i++)
    next[i] = 0.5 * current[i] + 0.25 * (current[i - 1] + current[i + 1]);
}

NOINLINE static double *swap_pointers(double *current, double *next, int n,
                                      int step_count) {
  for (int step = 0; step < step_count; step++) { // must offload
    diffuse(next, current, n);
    std::swap(current, next);
  }
  return current;
}

NOINLINE static void swap_vectors(std::vector<double> &current,
                                  std::vector<double> &next, int step_count) {
  for (int step = 0; step < step_count; step++) { // must offload
    for (size_t i = 1; i + 1 < current.size(); i++)
      next[i] = current[i - 1] - current[i + 1];
    current.swap(next);
  }
}

struct Wave {
  double *previous, *current, *next;
  int n;
};

NOINLINE static void rotate_members(Wave *wave, int step_count) {
  for (int step = 0; step < step_count; step++) { // must offload
    for (int i = 1; i < wave->n - 1; i++)
      wave->next[i] = wave->current[i - 1] - wave->previous[i] * step;
    double *oldest = wave->previous;
    wave->previous = wave->current;
    wave->current = wave->next;
    wave->next = oldest;
  }
}

NOINLINE static void select_by_parity(double *a, double *b, int n,
                                      int step_count) {
  for (int step = 1; step <= step_count; step++) // must offload
    diffuse(step % 2 ? a : b, step % 2 ? b : a, n);
}

NOINLINE static int flip_index(double (*planes)[300], int step_count) {
  int current = 0;
  for (int step = 0; step < step_count; step++) { // must offload
    diffuse(planes[1 - current], planes[current], 300);
    current = 1 - current;
  }
  return current;
}

int main() {
  int n = opaque(600);
  double *a = random_reals(n), *b = random_reals(n), *c = random_reals(n);
  std::vector<double> u(a, a + n), v(b, b + n);
  Wave wave = {a, b, c, n};
  for (int step_count : {0, 1, 4, 5}) {
    show_hash("result", swap_pointers(a, b, n, step_count) == a);
    swap_vectors(u, v, step_count);
    rotate_members(&wave, step_count);
    select_by_parity(a, c, n, step_count);
    show_hash("plane", flip_index((double (*)[300])b, step_count));
    SHOW(u.data(), n), SHOW(wave.current, n), SHOW(a, n), SHOW(b, n);
  }
  // With one buffer, each element depends on the one before it.
  swap_pointers(a, a, n, 3);
  SHOW(a, n);
}

// A helper is inlined into a function with FMA, where a*b + c is fused. Under
// LTO that also happens across files.
// REQUIRES: x86-64-v3
// RUN: %check-program "%s" -O2 -flto -fuse-ld=lld
// expect: offload
#include "../hazards/case.h"

enum { N = 4096 };

void update_elsewhere(double *state, double factor);

#ifdef SECOND_FILE
void update_elsewhere(double *state, double factor) {
  for (int i = 0; i < N; i++) // must offload
    state[i] = state[i] * factor + 0.1;
}
#else
static inline void update(double *state, double factor) {
  for (int i = 0; i < N; i++) // must stay on the CPU
    state[i] = state[i] * factor + 0.1;
}

__attribute__((target("avx2,fma"))) void update_with_fma(double *state) {
  update(state, 1.001);
  SHOW(state, N);
  [[clang::always_inline]] update_elsewhere(state, 1.003);
}

int main(void) {
  double *state = random_reals(N);
  update_with_fma(state);
  SHOW(state, N);
  update_elsewhere(state, 1.007);
  SHOW(state, N);
}
#endif

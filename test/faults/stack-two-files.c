// Recursions through another file: one of tail calls, and one that takes 6 MB.
// expect: offload
#include <stdio.h>

enum { N = 2048 };

extern double state[N];
double run_even_step(long remaining), run_odd_step(long remaining);
double descend(int level), forward(int level);

#ifdef SECOND_FILE
double run_odd_step(long remaining) { return run_even_step(remaining - 1); }
double forward(int level) { return descend(level); }
#else
double state[N];

double run_even_step(long remaining) {
  if (remaining <= 0)
    return state[3];
  if (remaining > 1999990)
    for (int i = 0; i < N; i++) // must offload
      state[i] = state[i] * 0.5 + 1;
  return run_odd_step(remaining - 1);
}

double descend(int level) {
  if (level > 399990)
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
  return level ? forward(level - 1) * 0.5 + state[1] : 0;
}

int main(void) { printf("%a %a\n", run_even_step(2000000), descend(400000)); }
#endif

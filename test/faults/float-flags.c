// Another file tests the exception flags.
// expect: cpu
#include <fenv.h>
#include <stdio.h>

enum { N = 4096 };

void divide(double *state);

#ifdef SECOND_FILE
void divide(double *state) {
  for (int i = 0; i < N; i++)
    state[i] = 1 / state[i];
}
#else
int main(void) {
  static double state[N];
  divide(state);
  printf("%d\n", fetestexcept(FE_DIVBYZERO) != 0);
}
#endif

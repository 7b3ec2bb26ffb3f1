// ISO C does not reserve `times`, `random` or `y0`: these are the program's
// own.
//
// expect: offload
#include <stdio.h>

enum { N = 4096 };

extern double state[N];
double times(const double *vector);
long random(void);
double y0(double weight);

#ifdef SECOND_FILE
double times(const double *vector) { return vector[100] * vector[200]; }
long random(void) { return (long)state[300]; }
double y0(double weight) { return state[400] *= weight; }
#else
double state[N];

int main(void) {
  for (int step = 0; step < 9; step++) {
    for (int i = 0; i < N; i++) // must offload
      state[i] += 1;
    printf("%g\n", step % 3 == 0   ? times(state)
                   : step % 3 == 1 ? (double)random()
                                   : y0(2));
  }
}
#endif

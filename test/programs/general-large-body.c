// One loop with 280 stores to 70 arrays.
// expect: offload
#include "../hazards/case.h"

enum { LENGTH = 64 };

#define FOR_DIGITS(F, p)                                                       \
  F(p##0)                                                                      \
  F(p##1) F(p##2) F(p##3) F(p##4) F(p##5) F(p##6) F(p##7) F(p##8) F(p##9)
#define FOR_ARRAYS(F)                                                          \
  FOR_DIGITS(F, a)                                                             \
  FOR_DIGITS(F, b)                                                             \
  FOR_DIGITS(F, c)                                                             \
  FOR_DIGITS(F, d) FOR_DIGITS(F, e) FOR_DIGITS(F, f) FOR_DIGITS(F, g)

#define DECLARE(x) double x[4][LENGTH];
FOR_ARRAYS(DECLARE)

#define UPDATE(x)                                                              \
  x[0][i] = value += 1;                                                        \
  x[1][i] = value *= 0.75;                                                     \
  x[2][i] += value;                                                            \
  x[3][i] -= value;

NOINLINE static void update(const double *in, int n) {
  for (int i = 0; i < n; i++) { // must offload
    double value = in[i];
    FOR_ARRAYS(UPDATE)
  }
}

NOINLINE static void show_array(double (*array)[LENGTH]) { SHOW(array, 4); }

int main(void) {
  update(random_reals(LENGTH), opaque(LENGTH - 3));
#define SHOW_ARRAY(x) show_array(x);
  FOR_ARRAYS(SHOW_ARRAY)
}

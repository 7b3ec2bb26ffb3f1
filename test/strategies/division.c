// Speculative division in a staged loop must detect every inexact quotient.
// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

#include <float.h>
#include <math.h>

enum { LINES = 48, STEPS = 200, COUNT = LINES * STEPS };

// The sign of each quotient sets the next divisor's, so the loop is serial. The
// GPU's NaNs may have other bits than the CPU's.
#define DIVIDE(name, real, copy_sign)                                          \
  NOINLINE void name(int n, int m, real q[n][m], real a[n][m], real b[n][m]) { \
    for (int i = 0; i < n; i++)                                                \
      for (int j = 1; j < m; j++) {                                            \
        real quotient = a[i][j] / copy_sign(b[i][j], q[i][j - 1]);             \
        q[i][j] = quotient == quotient ? quotient : 7;                         \
      }                                                                        \
  }

// CHECK-LABEL: plan of divide_doubles,
// CHECK: kernel 1-D sweep
DIVIDE(divide_doubles, double, copysign) // must offload as lines
// CHECK-LABEL: plan of divide_floats,
// CHECK: kernel 1-D sweep
DIVIDE(divide_floats, float, copysignf) // must offload as lines

// An inexact quotient must also roll back the sum.
// CHECK-LABEL: plan of add_quotients,
// CHECK: kernel 1-D sweep
NOINLINE void add_quotients(int n, int m, double *sums, double b[n][m]) {
  for (int i = 0; i < n; i++) // must offload as lines
    for (int j = 0; j < m; j++)
      sums[i] += 1 / (2 + fabs(b[i][j]));
}

struct format {
  int digits, least, greatest;
};

// Edge values are rare, so that one inexact quotient does not mask another.
static double operand(struct format of) {
  double near_one = 1 + (ldexp(1, 1 - of.digits) * ((int)(rnd() % 7) - 3));
  switch (rnd() % 256) {
  case 0:
    return INFINITY;
  case 1:
  case 2:
    return rnd() % 2 ? 0.0 : -0.0;
  case 3:
    return ldexp(near_one, of.greatest - 1 - (int)(rnd() % 4));
  case 4:
  case 5:
  case 6:
    return ldexp(near_one, of.least - of.digits + (int)(rnd() % 128));
  default:
    return rnd() % 2 ? rnd_real() : ldexp(near_one, (int)(rnd() % 4));
  }
}

static double a[COUNT], b[COUNT], q[COUNT], sums[LINES];
static float small_a[COUNT], small_b[COUNT], small_q[COUNT];

int main(void) {
  struct format doubles = {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP};
  struct format floats = {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP};
  for (int i = 0; i < COUNT; i++) {
    a[i] = operand(doubles);
    b[i] = operand(doubles);
    small_a[i] = (float)operand(floats);
    small_b[i] = (float)operand(floats);
  }
  int n = opaque(LINES), m = opaque(STEPS);
  divide_doubles(n, m, (double (*)[m])q, (double (*)[m])a, (double (*)[m])b);
  SHOW(q, COUNT);
  divide_floats(n, m, (float (*)[m])small_q, (float (*)[m])small_a,
                (float (*)[m])small_b);
  SHOW(small_q, COUNT);
  add_quotients(n, m, sums, (double (*)[m])b);
  SHOW(sums, LINES);
}

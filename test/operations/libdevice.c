// Where approximations are allowed, each libm function stays within the error
// that the CUDA programming guide gives for it.
//
// REQUIRES: libdevice
// RUN: %check -O2 -fapprox-func -fno-math-errno
#define _GNU_SOURCE
#include "edge-values.h"

// X(function, arguments, ulps in float, ulps in double). The reference is
// rounded twice, hence the ulp for sqrt, whose bits exact.c checks.
#define FUNCTIONS(X)                                                           \
  X(sqrt, (x), 0, 1)                                                           \
  X(fmod, (x, y), 0, 0)                                                        \
  X(remainder, (x, y), 0, 0)                                                   \
  X(sin, (x), 2, 2)                                                            \
  X(cos, (x), 2, 2)                                                            \
  X(tan, (x), 4, 2)                                                            \
  X(asin, (x), 2, 2)                                                           \
  X(acos, (x), 2, 2)                                                           \
  X(atan, (x), 2, 2)                                                           \
  X(atan2, (x, y), 3, 2)                                                       \
  X(sinh, (x), 3, 2)                                                           \
  X(cosh, (x), 2, 1)                                                           \
  X(tanh, (x), 2, 1)                                                           \
  X(asinh, (x), 3, 3)                                                          \
  X(acosh, (x), 4, 3)                                                          \
  X(atanh, (x), 3, 2)                                                          \
  X(log, (x), 1, 1)                                                            \
  X(log2, (x), 1, 1)                                                           \
  X(log10, (x), 2, 1)                                                          \
  X(log1p, (x), 1, 1)                                                          \
  X(exp, (x), 2, 1)                                                            \
  X(exp2, (x), 2, 1)                                                           \
  X(exp10, (x), 2, 1)                                                          \
  X(expm1, (x), 1, 1)                                                          \
  X(pow, (x, y), 4, 2)                                                         \
  X(cbrt, (x), 1, 1)                                                           \
  X(hypot, (x, y), 3, 2)                                                       \
  X(erf, (x), 2, 2)                                                            \
  X(erfc, (x), 4, 5)                                                           \
  X(tgamma, (x), 5, 10)

// The reference is the long double function, rounded to Real.
#define COMPARE(Real, values, name, exact, arguments, ulps)                    \
  enum { n = COUNT(values) };                                                  \
  Real out[n * n];                                                             \
  device_##name(n *one, out, values, values);                                  \
  for (int i = 0; i < n * n; i++) {                                            \
    long double x = values[i / n], y = values[i % n];                          \
    Real actual = out[i], expected = exact arguments, stepped = actual;        \
    for (int step = 0; step < (ulps); step++)                                  \
      stepped = _Generic(actual, float: nextafterf, double: nextafter)(        \
          stepped, expected);                                                  \
    if (isnan(expected)                                                        \
            ? !isnan(actual)                                                   \
            : stepped != expected || !signbit(actual) != !signbit(expected))   \
      report_mismatch(#name, x, y, actual, expected);                          \
  }

static volatile int one = 1;

#define DEFINE(Real, values, name, exact, arguments, ulps)                     \
  PAIRWISE(__attribute__((noinline)), device_##name, Real, Real,               \
           name arguments)                                                     \
  ON_CPU static void check_##name(void) {                                      \
    COMPARE(Real, values, name, exact, arguments, ulps)                        \
  }
#define DEFINE_BOTH(name, arguments, float_ulps, double_ulps)                  \
  DEFINE(float, floats, name##f, name##l, arguments, float_ulps)               \
  DEFINE(double, doubles, name, name##l, arguments, double_ulps)
FUNCTIONS(DEFINE_BOTH)

#define CHECK_BOTH(name, ...) check_##name##f(), check_##name();
int main(void) {
  FUNCTIONS(CHECK_BOTH)
  return mismatch_count > 0;
}

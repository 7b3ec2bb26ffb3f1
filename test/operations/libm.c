// Each math function gives the host's result for every pair of edge values, and
// with -DCHECK_ERRNO sets errno as the host does.
//
// RUN: %check -O2 -mllvm -polylift-libdevice=%t.missing
// RUN: %check -O2 -fno-math-errno
// RUN: %check -O2 -DCHECK_ERRNO
#define _GNU_SOURCE
#include "edge-values.h"

#include <errno.h>
#include <string.h>

// X(function, arguments).
// clang-format off
#define FUNCTIONS(X)                                                           \
  X(sqrt, (x)) X(fmod, (x, y)) X(remainder, (x, y)) X(sin, (x)) X(cos, (x))    \
  X(tan, (x)) X(asin, (x)) X(acos, (x)) X(atan, (x)) X(atan2, (x, y))          \
  X(sinh, (x)) X(cosh, (x)) X(tanh, (x)) X(asinh, (x)) X(acosh, (x))           \
  X(atanh, (x)) X(log, (x)) X(log2, (x)) X(log10, (x)) X(log1p, (x))           \
  X(exp, (x)) X(exp2, (x)) X(exp10, (x)) X(expm1, (x)) X(pow, (x, y))          \
  X(cbrt, (x)) X(hypot, (x, y)) X(erf, (x)) X(erfc, (x)) X(tgamma, (x))        \
  X(lround, (x)) X(llround, (x)) X(lrint, (x)) X(llrint, (x))                  \
  X(ldexp, (x, TO_EXPONENT(y))) X(scalbn, (x, TO_EXPONENT(y)))
// clang-format on
#define TO_EXPONENT(y) ((y) > -9999 && (y) < 9999 ? (int)(y) : 0)

#ifdef CHECK_ERRNO
// One pair at a time, since errno keeps only the last error.
#define COMPARE(Real, values, name, arguments)                                 \
  int is_binary = sizeof #arguments > sizeof "(x)";                            \
  for (int i = 0; i < COUNT(values); i++)                                      \
    for (int j = 0; j < (is_binary ? COUNT(values) : 1); j += 2) {             \
      volatile Real x = values[i], y = values[j];                              \
      errno = 0;                                                               \
      __auto_type result = name arguments;                                     \
      int expected = errno;                                                    \
      errno = 0;                                                               \
      device_##name(one, &result, &values[i], &values[j]);                     \
      if (errno != expected)                                                   \
        report_mismatch("errno of " #name, x, y, errno, expected);             \
    }
#else
#define COMPARE(Real, values, name, arguments)                                 \
  enum { n = COUNT(values) };                                                  \
  Result_##name out[n * n];                                                    \
  device_##name(n *one, out, values, values);                                  \
  for (int i = 0; i < n * n; i++) {                                            \
    volatile Real x = values[i / n], y = values[i % n];                        \
    Result_##name expected = name arguments;                                   \
    if (memcmp(&out[i], &expected, sizeof expected) &&                         \
        (out[i] == out[i] || expected == expected))                            \
      report_mismatch(#name, x, y, out[i], expected);                          \
  }
#endif

static volatile int one = 1;
extern float x, y; // Only for __typeof__.

#define DEFINE(Real, values, name, arguments)                                  \
  typedef __typeof__(name arguments) Result_##name;                            \
  PAIRWISE(__attribute__((noinline)), device_##name, Result_##name, Real,      \
           name arguments)                                                     \
  ON_CPU static void check_##name(void) {                                      \
    COMPARE(Real, values, name, arguments)                                     \
  }
#define DEFINE_BOTH(name, arguments)                                           \
  DEFINE(float, floats, name##f, arguments)                                    \
  DEFINE(double, doubles, name, arguments)
FUNCTIONS(DEFINE_BOTH)

#define CHECK_BOTH(name, ...) check_##name##f(), check_##name();
int main(void) {
  FUNCTIONS(CHECK_BOTH)
  return mismatch_count > 0;
}

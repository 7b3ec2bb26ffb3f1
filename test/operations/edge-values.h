// Edge values, and loops that apply an expression to every pair of them.
#ifndef EDGE_VALUES_H
#define EDGE_VALUES_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ON_CPU __attribute__((noinline, annotate("polylift_cpu")))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define SIGNED(x) (x), -(x)
#define REALS(min_subnormal, min_normal, epsilon, max_finite)                  \
  {NAN,                                                                        \
   SIGNED(0.0),                                                                \
   SIGNED(min_subnormal),                                                      \
   SIGNED(min_normal),                                                         \
   SIGNED(0.1),                                                                \
   SIGNED(0.5 - (epsilon) / 4),                                                \
   SIGNED(0.5),                                                                \
   SIGNED(1.0),                                                                \
   SIGNED(1 + (epsilon)),                                                      \
   SIGNED(2.5),                                                                \
   SIGNED(3.0),                                                                \
   SIGNED(103.5),                                                              \
   SIGNED(740.25),                                                             \
   SIGNED(1 / (epsilon) - 0.5),                                                \
   SIGNED(1 / (epsilon) + 1),                                                  \
   SIGNED(0x1p31),                                                             \
   SIGNED(0x1p62),                                                             \
   SIGNED(max_finite),                                                         \
   SIGNED(INFINITY)}

static const double doubles[] =
    REALS(DBL_TRUE_MIN, DBL_MIN, DBL_EPSILON, DBL_MAX);
static const float floats[] =
    REALS(FLT_TRUE_MIN, FLT_MIN, FLT_EPSILON, FLT_MAX);

// Defines `name`, which sets out[i * n + j] from x = xs[i] and y = ys[j].
#define PAIRWISE(attributes, name, Out, In, expression)                        \
  attributes static void name(int n, Out *out, const In *xs, const In *ys) {   \
    for (int i = 0; i < n; i++)                                                \
      for (int j = 0; j < n; j++) {                                            \
        In x = xs[i], y = ys[j];                                               \
        (void)y;                                                               \
        out[i * n + j] = (expression);                                         \
      }                                                                        \
  }

static int mismatch_count;

static void report_mismatch(const char *operation, long double x, long double y,
                            long double actual, long double expected) {
  if (++mismatch_count <= 40)
    printf("%s at x = %.21Lg, y = %.21Lg is %.21Lg, expected %.21Lg\n",
           operation, x, y, actual, expected);
}

#endif

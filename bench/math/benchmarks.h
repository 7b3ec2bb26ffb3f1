// The functions whose throughput is compared with libdevice's.
#ifndef POLYLIFT_BENCH_MATH_BENCHMARKS_H
#define POLYLIFT_BENCH_MATH_BENCHMARKS_H

// X(name, argument count, minimum, maximum): the arguments are uniformly random
// in that range, so neighbouring threads take different branches.
// clang-format off
#define MATH_BENCHMARKS(X)                                                     \
  X(exp, 1, -10, 10)    X(exp2, 1, -10, 10)   X(exp10, 1, -10, 10)             \
  X(expm1, 1, -4, 4)    X(log, 1, 0.01, 100)  X(log2, 1, 0.01, 100)            \
  X(log10, 1, 0.01, 100) X(log1p, 1, 0, 10)   X(sin, 1, -7, 7)                 \
  X(cos, 1, -7, 7)      X(tan, 1, -7, 7)      X(asin, 1, -0.99, 0.99)          \
  X(acos, 1, -0.99, 0.99) X(atan, 1, -4, 4)   X(sinh, 1, -4, 4)                \
  X(cosh, 1, -4, 4)     X(tanh, 1, -4, 4)     X(asinh, 1, -4, 4)               \
  X(acosh, 1, 1, 10)    X(atanh, 1, -0.99, 0.99) X(erf, 1, -4, 4)              \
  X(erfc, 1, -4, 4)     X(cbrt, 1, -100, 100) X(tgamma, 1, 0.1, 10)            \
  X(pow, 2, 0.1, 10)    X(atan2, 2, -4, 4)    X(hypot, 2, -4, 4)               \
  X(fmod, 2, 1, 100)    X(remainder, 2, 1, 100)
// clang-format on

#endif

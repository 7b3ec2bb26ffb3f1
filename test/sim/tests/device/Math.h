// The libdevice functions that are tested: X(name, error allowed in ulps).
// The allowance covers the host's libm as well as libdevice.
#ifndef POLYLIFT_SIM_TESTS_DEVICE_MATH_H
#define POLYLIFT_SIM_TESTS_DEVICE_MATH_H

// clang-format off
#define UNARY_FUNCTIONS(X)                                                     \
  X(exp, 3) X(log, 2) X(sin, 3) X(cos, 3) X(tan, 5) X(tanh, 4) X(erf, 3)       \
  X(cbrt, 5) X(round, 0)
// clang-format on
#define BINARY_FUNCTIONS(X) X(pow, 5) X(atan2, 4) X(hypot, 4) X(fmod, 0)

template <class T> struct Sample {
  T X, Y, Result;
};

#endif

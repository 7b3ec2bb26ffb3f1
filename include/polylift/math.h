// The math library functions that kernels may call. The runtime translates each
// from the machine code that the process has loaded.
#ifndef POLYLIFT_MATH_H
#define POLYLIFT_MATH_H

enum {
  POLYLIFT_MATH_MAX_ARGUMENTS = 4,
  POLYLIFT_MATH_MAX_RESULTS = 2,
  // The status for arguments whose result only the host can compute.
  POLYLIFT_MATH_BAIL_OUT = -1,
};

// The device function for `exp` is polylift_math_exp. It takes the arguments
// and returns a structure of the results, followed by a 32-bit status: zero,
// the new value of errno, or POLYLIFT_MATH_BAIL_OUT.
#define POLYLIFT_MATH_PREFIX "polylift_math_"

// The prefix of the functions of flang's runtime library.
#define POLYLIFT_MATH_FORTRAN_PREFIX "_Fortran"

// X(name, arguments, results), with a letter for each value:
//   f  float    d  double    c  float _Complex, as 64 bits
//   i  int      l  long
// A double _Complex is two doubles. The host function stores a result in upper
// case through a pointer that follows its arguments. flang's functions are
// last.
// clang-format off
#define POLYLIFT_MATH_UNARY(X, name) X(name, "d", "d") X(name##f, "f", "f")
#define POLYLIFT_MATH_BINARY(X, name) X(name, "dd", "d") X(name##f, "ff", "f")
#define POLYLIFT_MATH_TO_LONG(X, name) X(name, "d", "l") X(name##f, "f", "l")
#define POLYLIFT_MATH_FUNCTIONS(X)                                             \
  POLYLIFT_MATH_UNARY(X, exp)       POLYLIFT_MATH_UNARY(X, exp2)               \
  POLYLIFT_MATH_UNARY(X, exp10)     POLYLIFT_MATH_UNARY(X, expm1)              \
  POLYLIFT_MATH_UNARY(X, log)       POLYLIFT_MATH_UNARY(X, log2)               \
  POLYLIFT_MATH_UNARY(X, log10)     POLYLIFT_MATH_UNARY(X, log1p)              \
  POLYLIFT_MATH_UNARY(X, sin)       POLYLIFT_MATH_UNARY(X, asin)               \
  POLYLIFT_MATH_UNARY(X, cos)       POLYLIFT_MATH_UNARY(X, acos)               \
  POLYLIFT_MATH_UNARY(X, tan)       POLYLIFT_MATH_UNARY(X, atan)               \
  POLYLIFT_MATH_UNARY(X, sinh)      POLYLIFT_MATH_UNARY(X, asinh)              \
  POLYLIFT_MATH_UNARY(X, cosh)      POLYLIFT_MATH_UNARY(X, acosh)              \
  POLYLIFT_MATH_UNARY(X, tanh)      POLYLIFT_MATH_UNARY(X, atanh)              \
  POLYLIFT_MATH_UNARY(X, erf)       POLYLIFT_MATH_UNARY(X, erfc)               \
  POLYLIFT_MATH_UNARY(X, cbrt)      POLYLIFT_MATH_UNARY(X, tgamma)             \
  POLYLIFT_MATH_BINARY(X, pow)      POLYLIFT_MATH_BINARY(X, atan2)             \
  POLYLIFT_MATH_BINARY(X, hypot)    POLYLIFT_MATH_BINARY(X, fmod)              \
  POLYLIFT_MATH_BINARY(X, remainder)                                           \
  POLYLIFT_MATH_TO_LONG(X, lround)  POLYLIFT_MATH_TO_LONG(X, llround)          \
  POLYLIFT_MATH_TO_LONG(X, lrint)   POLYLIFT_MATH_TO_LONG(X, llrint)           \
  X(sincos, "d", "DD")              X(sincosf, "f", "FF")                      \
  X(ldexp, "di", "d")               X(ldexpf, "fi", "f")                       \
  X(scalbn, "di", "d")              X(scalbnf, "fi", "f")                      \
  X(frexp, "d", "dI")               X(frexpf, "f", "fI")                       \
  X(modf, "d", "dD")                X(modff, "f", "fF")                        \
  X(cabs, "dd", "d")                X(cabsf, "c", "f")                         \
  X(cexp, "dd", "dd")               X(cexpf, "c", "c")                         \
  X(csqrt, "dd", "dd")              X(csqrtf, "c", "c")                        \
  X(__muldc3, "dddd", "dd")         X(__mulsc3, "ffff", "c")                   \
  X(__divdc3, "dddd", "dd")         X(__divsc3, "ffff", "c")                   \
  X(__powidf2, "di", "d")           X(__powisf2, "fi", "f")                    \
  X(_FortranAzpowi, "ddi", "dd")    X(_FortranAcpowi, "ci", "c")               \
  X(_FortranAzpowk, "ddl", "dd")    X(_FortranAcpowk, "cl", "c")               \
  X(_FortranAScale8, "dl", "d")     X(_FortranAScale4, "fl", "f")              \
  X(_FortranAFraction8, "d", "d")   X(_FortranAFraction4, "f", "f")            \
  X(_FortranAExponent8_4, "d", "i") X(_FortranAExponent4_4, "f", "i")
// clang-format on

#endif

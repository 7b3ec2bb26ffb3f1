#include "Math.h"

#define KERNEL(T, Name, Parameters, Arguments)                                 \
  extern "C" T __nv_##Name Parameters;                                         \
  extern "C" [[clang::nvptx_kernel]] void test_##Name(Sample<T> *All) {        \
    Sample<T> &S = All[__nvvm_read_ptx_sreg_tid_x()];                          \
    S.Result = __nv_##Name Arguments;                                          \
  }
#define UNARY(Name, Ulps)                                                      \
  KERNEL(double, Name, (double), (S.X)) KERNEL(float, Name##f, (float), (S.X))
#define BINARY(Name, Ulps)                                                     \
  KERNEL(double, Name, (double, double), (S.X, S.Y))                           \
  KERNEL(float, Name##f, (float, float), (S.X, S.Y))

UNARY_FUNCTIONS(UNARY)
BINARY_FUNCTIONS(BINARY)

// Two kernels for each function and type: one calls the translated function,
// the other libdevice's.
#include "benchmarks.h"

template <class Real> struct Outcome {
  Real Result;
  int Status;
};

/// Each thread sums \p CallCount calls with slightly different arguments.
template <class Real, class Callable>
static void evaluate(Real *Results, const Real *First, const Real *Second,
                     int *Status, int CallCount, Callable Function) {
  unsigned Index =
      __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() +
      __nvvm_read_ptx_sreg_tid_x();
  Real X = First[Index], Y = Second[Index], Sum = 0;
#pragma nounroll
  for (int Call = 0; Call < CallCount; ++Call) {
    Outcome<Real> Returned = Function(X, Y);
    if (Returned.Status)
      *Status = Returned.Status;
    Sum += Returned.Result;
    X += Real(0x1p-16);
    Y += Real(0x1p-16);
  }
  Results[Index] = Sum;
}

#define PARAMETERS_1(Real) Real
#define PARAMETERS_2(Real) Real, Real
#define ARGUMENTS_1 X
#define ARGUMENTS_2 X, Y
#define DEFINE_KERNEL(Name, Real, Expression)                                  \
  extern "C" [[clang::nvptx_kernel]] void Name(                                \
      Real *Results, const Real *First, const Real *Second, int *Status,       \
      int CallCount) {                                                         \
    evaluate(Results, First, Second, Status, CallCount,                        \
             [](Real X, [[maybe_unused]] Real Y) { return Expression; });      \
  }
#define DEFINE_KERNELS(Name, Real, Count)                                      \
  extern "C" Outcome<Real> polylift_math_##Name(PARAMETERS_##Count(Real));     \
  extern "C" Real __nv_##Name(PARAMETERS_##Count(Real));                       \
  DEFINE_KERNEL(translated_##Name, Real,                                       \
                polylift_math_##Name(ARGUMENTS_##Count))                       \
  DEFINE_KERNEL(libdevice_##Name, Real,                                        \
                (Outcome<Real>{__nv_##Name(ARGUMENTS_##Count), 0}))
#define DEFINE_BENCHMARK(Name, Count, Minimum, Maximum)                        \
  DEFINE_KERNELS(Name, double, Count) DEFINE_KERNELS(Name##f, float, Count)

template struct Outcome<float>;
template struct Outcome<double>;
MATH_BENCHMARKS(DEFINE_BENCHMARK)

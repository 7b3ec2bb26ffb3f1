// libdevice's routines, against the host's libm.
#include "tests/Test.h"
#include "tests/device/Math.h"

#include <cmath>
#include <random>

template <class T, class Fn>
static void checkFunction(const char *Name, int Ulps, Fn OnHost) {
  constexpr unsigned Count = 1024;
  std::mt19937 Random(1);
  std::vector<Sample<T>> Samples(Count);
  for (Sample<T> &S : Samples)
    for (T *Input : {&S.X, &S.Y}) {
      // Huge angles take the slow path, with its call and its tables.
      int Spread = Random() % 4 ? 6 : 100;
      int Exponent = static_cast<int>(Random() % (2UL * Spread)) - Spread;
      *Input = std::ldexp(std::uniform_real_distribution<T>(-1, 1)(Random),
                          Exponent);
    }
  CUdeviceptr Data = upload(Samples);
  CHECK_OK(run(loadKernel(readFile(MATH_KERNELS), Name), {1, Count}, Data));
  std::fprintf(stderr, "%s\n", Name);
  for (Sample<T> S : download<Sample<T>>(Data, Count)) {
    T Expected = OnHost(S.X, S.Y);
    CHECK(std::isnan(S.Result) == std::isnan(Expected));
    for (int Step = 0; Step < Ulps; ++Step)
      S.Result = std::nextafter(S.Result, Expected);
    CHECK(S.Result == Expected || std::isnan(Expected));
  }
}

#define CHECK_BOTH(Name, Ulps, ...)                                            \
  checkFunction<double>("test_" #Name, Ulps, __VA_ARGS__);                     \
  checkFunction<float>("test_" #Name "f", Ulps, __VA_ARGS__);
#define UNARY(Name, Ulps)                                                      \
  CHECK_BOTH(Name, Ulps, [](auto X, auto) { return std::Name(X); })
#define BINARY(Name, Ulps)                                                     \
  CHECK_BOTH(Name, Ulps, [](auto X, auto Y) { return std::Name(X, Y); })

PORTABLE_TEST(libdevice) {
  startDevice();
  UNARY_FUNCTIONS(UNARY)
  BINARY_FUNCTIONS(BINARY)
}

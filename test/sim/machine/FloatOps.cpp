// Floating-point arithmetic on f32 and f64.
#include "machine/Compare.h"
#include "machine/FloatMode.h"

#include <functional>

namespace sim {
namespace {

/// `Make(T())` gives the lambda that computes the instruction for type T.
template <class Maker> void computeFloat(Decoder &D, Maker Make) {
  uint32_t Mode = takeFloatMode(D);
  dispatchType<float, double>(
      D.takeType(), [&](auto Zero) { computeInMode(D, Mode, Make(Zero)); });
}

template <class Operator> void decodeBinary(Decoder &D) {
  computeFloat(
      D, []<class T>(T) { return [](T A, T B) { return Operator()(A, B); }; });
}

void decodeFma(Decoder &D) {
  computeFloat(D, []<class T>(T) {
    return [](T A, T B, T C) { return std::fma(A, B, C); };
  });
}

/// The inexact forms round twice, as the device's do, so that a test notices
/// one where an exact division belongs.
void decodeDiv(Decoder &D) {
  int Inexact = D.takeOneOf({"approx", "full"});
  if (Inexact < 0)
    return decodeBinary<std::divides<>>(D);
  requireKnown(D.take("f32"));
  if (Inexact == 0)
    return computeInMode(D, takeFloatMode(D), [](float A, float B) {
      return A * flushSubnormal(1 / B, FlushSingles);
    });
  computeInMode(D, takeFloatMode(D), [](float A, float B) {
    constexpr uint64_t BeyondSingle = (uint64_t(1) << 29) - 1;
    return static_cast<float>(
        A * fromBits<double>(toBits(1 / double(B)) & ~BeyondSingle));
  });
}

double truncateToHighWord(double A) {
  return fromBits<double>(toBits(A) >> 32 << 32);
}

template <bool OfRoot> void decodeReciprocal(Decoder &D) {
  bool Approximate = D.take("approx");
  requireKnown(Approximate || !OfRoot);
  uint32_t Mode = takeFloatMode(D);
  if (D.take("f32"))
    return computeInMode(D, Mode, [](float A) -> float {
      return OfRoot ? static_cast<float>(1 / std::sqrt(double(A))) : 1 / A;
    });
  requireKnown(D.take("f64"));
  // The coarse form reads and writes only the upper half of a double.
  if (Approximate && Mode == FlushSingles)
    return computeInMode(D, FlushDoubles, [](double A) {
      A = std::isnan(A) ? A : truncateToHighWord(A);
      return truncateToHighWord(1 / (OfRoot ? std::sqrt(A) : A));
    });
  computeInMode(D, Mode,
                [](double A) { return 1 / (OfRoot ? std::sqrt(A) : A); });
}

void decodeSqrt(Decoder &D) {
  D.take("approx");
  computeFloat(D, []<class T>(T) { return [](T A) { return std::sqrt(A); }; });
}

template <double (*Exact)(double)> void decodeApproximation(Decoder &D) {
  requireKnown(D.take("approx") && D.take("f32"));
  computeInMode(D, takeFloatMode(D),
                [](float A) { return static_cast<float>(Exact(A)); });
}

void decodeAbs(Decoder &D) {
  computeFloat(D, []<class T>(T) { return [](T A) { return std::fabs(A); }; });
}

void decodeNeg(Decoder &D) {
  computeFloat(D, []<class T>(T) { return [](T A) { return -A; }; });
}

void decodeCopysign(Decoder &D) {
  computeFloat(D, []<class T>(T) {
    return [](T Sign, T Size) { return std::copysign(Size, Sign); };
  });
}

template <bool Largest> void decodeMinMax(Decoder &D) {
  if (!D.take("NaN"))
    return computeFloat(D, []<class T>(T) {
      return [](T A, T B) { return selectMinMax<Largest>(A, B); };
    });
  D.requireTarget(80);
  computeFloat(D, []<class T>(T) {
    return [](T A, T B) {
      return std::isunordered(A, B) ? A + B : selectMinMax<Largest>(A, B);
    };
  });
}

void decodeTestp(Decoder &D) {
  constexpr uint32_t Normal = 1 << FP_NORMAL | 1 << FP_ZERO;
  constexpr uint32_t Finite = Normal | 1 << FP_SUBNORMAL;
  constexpr uint32_t Classes[] = {Finite,          1 << FP_INFINITE,
                                  ~(1U << FP_NAN), 1 << FP_NAN,
                                  Normal,          1 << FP_SUBNORMAL};
  int Test = D.takeOneOf(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  requireKnown(Test >= 0);
  dispatchType<float, double>(D.takeType(), [&]<class T>(T) {
    D.emitPure(D.getDest(),
               {D.getSource(1, getType<T>()), D.getConstant(Classes[Test])},
               [](T A, uint32_t Expected) {
                 return Expected >> std::fpclassify(A) & 1;
               });
  });
}

void decodeSetp(Decoder &D) {
  bool Flush = D.take("ftz");
  dispatchType<float, double>(D.takeType(), [&]<class T>(T) {
    auto Source = [&](size_t N) {
      Slot Value = D.getSource(N, getType<T>());
      return Flush ? D.emitPure(
                         D.createTemporary(), {Value},
                         [](T A) { return flushSubnormal(A, FlushSingles); })
                   : Value;
    };
    emitSetp<T>(D, Source(1), Source(2));
  });
}

constexpr Rule Rules[] = {
    {"add", decodeBinary<std::plus<>>},
    {"mul", decodeBinary<std::multiplies<>>},
    {"fma", decodeFma},
    {"sub", decodeBinary<std::minus<>>},
    {"setp", decodeSetp},
    {"mad", decodeFma},
    {"div", decodeDiv},
    {"rcp", decodeReciprocal<false>},
    {"rsqrt", decodeReciprocal<true>},
    {"sqrt", decodeSqrt},
    {"ex2", decodeApproximation<std::exp2>},
    {"lg2", decodeApproximation<std::log2>},
    {"sin", decodeApproximation<std::sin>},
    {"cos", decodeApproximation<std::cos>},
    {"tanh", decodeApproximation<std::tanh>},
    {"abs", decodeAbs},
    {"neg", decodeNeg},
    {"copysign", decodeCopysign},
    {"min", decodeMinMax<false>},
    {"max", decodeMinMax<true>},
    {"testp", decodeTestp},
};

} // namespace

std::span<const Rule> getFloatRules() { return Rules; }

} // namespace sim

// Arithmetic on f16, and on pairs of 16-bit values packed into a register.
#include "machine/Compare.h"
#include "machine/FloatMode.h"

#include <functional>

namespace sim {
namespace {

/// Applies `Fn` to both halves. For a lone f16 nobody reads the upper one.
/// Halves are computed as doubles, which cannot change how they round.
template <class Half, class Fn, class... Words>
uint32_t applyToHalves(Words... Pairs) {
  using Wide = std::conditional_t<std::is_integral_v<Half>, int, double>;
  auto One = [&](unsigned Shift) {
    auto Value = static_cast<Half>(
        Fn()(static_cast<Wide>(fromBits<Half>(Pairs >> Shift))...));
    return static_cast<uint32_t>(toBits(Value) & 0xffff) << Shift;
  };
  return One(0) | One(16);
}

void takeHalfFloat(Decoder &D) {
  D.take("rn");
  requireKnown(D.takeOneOf({"f16", "f16x2"}) >= 0);
}

template <class Fn> void decodeUnary(Decoder &D) {
  takeHalfFloat(D);
  D.compute([](uint32_t A) { return applyToHalves<_Float16, Fn>(A); });
}

template <class Half, class Fn> void emitBinary(Decoder &D) {
  D.compute(
      [](uint32_t A, uint32_t B) { return applyToHalves<Half, Fn>(A, B); });
}

template <class Fn> void decodeBinary(Decoder &D) {
  if (int Signed = D.takeOneOf({"u16x2", "s16x2"}); Signed >= 0) {
    D.requireTarget(90);
    return (Signed ? emitBinary<int16_t, Fn> : emitBinary<uint16_t, Fn>)(D);
  }
  takeHalfFloat(D);
  emitBinary<_Float16, Fn>(D);
}

void decodeFma(Decoder &D) {
  using Fma = decltype([](double A, double B, double C) { return A * B + C; });
  takeHalfFloat(D);
  D.compute([](uint32_t A, uint32_t B, uint32_t C) {
    return applyToHalves<_Float16, Fma>(A, B, C);
  });
}

template <bool Largest, bool KeepsNaN> struct MinMax {
  int operator()(int A, int B) const { return (A < B) == Largest ? B : A; }
  double operator()(double A, double B) const {
    return KeepsNaN && std::isunordered(A, B) ? A + B
                                              : selectMinMax<Largest>(A, B);
  }
};

template <bool Largest> void decodeMinMax(Decoder &D) {
  D.requireTarget(80);
  if (D.take("NaN"))
    return decodeBinary<MinMax<Largest, true>>(D);
  bool Relu = D.take("relu");
  decodeBinary<MinMax<Largest, false>>(D);
  if (Relu)
    D.emitPure(D.getDest(), {D.getDest()}, [](uint32_t A) {
      return applyToHalves<int16_t, MinMax<true, false>>(A, 0U);
    });
}

void decodeSetp(Decoder &D) {
  requireKnown(D.take("f16"));
  auto Widen = [&](size_t N) {
    return D.emitPure(D.createTemporary(), {D.getSource(N)},
                      [](_Float16 A) { return static_cast<float>(A); });
  };
  emitSetp<float>(D, Widen(1), Widen(2));
}

using Magnitude = decltype([](double A) { return std::fabs(A); });

constexpr Rule Rules[] = {
    {"add", decodeBinary<std::plus<>>},
    {"sub", decodeBinary<std::minus<>>},
    {"mul", decodeBinary<std::multiplies<>>},
    {"fma", decodeFma},
    {"abs", decodeUnary<Magnitude>},
    {"neg", decodeUnary<std::negate<>>},
    {"min", decodeMinMax<false>},
    {"max", decodeMinMax<true>},
    {"setp", decodeSetp},
};

} // namespace

std::span<const Rule> getHalfRules() { return Rules; }

} // namespace sim

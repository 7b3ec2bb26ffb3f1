// The rounding, .ftz and .sat modifiers. Kernels run in the host's default
// floating-point environment, so most ops need none of this.
#ifndef POLYLIFT_SIM_MACHINE_FLOATMODE_H
#define POLYLIFT_SIM_MACHINE_FLOATMODE_H

#include "machine/Decoder.h"

#include <cfenv>
#include <cmath>

namespace sim {

enum FloatMode : uint8_t {
  RoundingMask = 3, // Nearest, toward zero, down, up.
  FlushSingles = 4,
  FlushDoubles = 8,
  Saturate = 16,
};

inline uint32_t takeFloatMode(Decoder &D) {
  int Rounding = std::max(D.takeOneOf({"rn", "rz", "rm", "rp"}), 0);
  return Rounding | (D.take("ftz") ? FlushSingles : 0) |
         (D.take("sat") ? Saturate : 0);
}

template <class T> T flushSubnormal(T Value, uint32_t Mode) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
    if (Mode & (sizeof(T) == 4 ? FlushSingles : FlushDoubles) &&
        std::fpclassify(Value) == FP_SUBNORMAL)
      return std::copysign(T(0), Value);
  return Value;
}

template <class T> T saturate(T Value, uint32_t Mode) {
  if constexpr (!std::is_integral_v<T>)
    if (Mode & Saturate)
      return Value > 0 ? std::min(Value, T(1)) : T(0);
  return Value;
}

/// A number wins over a NaN, and -0 is less than +0.
template <bool Largest, class T> T selectMinMax(T A, T B) {
  if (std::isunordered(A, B))
    return std::isnan(A) ? B : A;
  bool Less = A == B ? std::signbit(A) : A < B;
  return Less == Largest ? B : A;
}

template <class Fn> uint64_t evaluateInMode(const Op *I, const uint64_t *R) {
  constexpr int Roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                               FE_UPWARD};
  uint32_t Rounding = I->Mode & RoundingMask;
  if (Rounding)
    std::fesetround(Roundings[Rounding]);
  // The sources are loaded after the first call, and volatile keeps the
  // arithmetic before the second.
  volatile auto Exact = std::apply(
      [&](auto... Args) { return Fn()(flushSubnormal(Args, I->Mode)...); },
      Pure<Fn>::loadSources(I, R));
  if (Rounding)
    std::fesetround(FE_TONEAREST);
  return toBits(saturate(flushSubnormal(Exact, I->Mode), I->Mode));
}

template <class Fn> void runInMode(const Op *I, uint64_t *R, Thread &T) {
  R[I->Dest] = evaluateInMode<Fn>(I, R);
  SIM_GOTO(I + 1);
}

template <class Fn> void computeInMode(Decoder &D, uint32_t Mode, Fn Body) {
  D.compute(Body, Mode ? runInMode<Fn> : Pure<Fn>::run).Mode = Mode;
}

} // namespace sim

#endif

// The type being summed, which the build chooses, and its binades: the ranges
// between one power of two and the next.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_REAL_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_REAL_H

#include <stdint.h>

#if SUM_DOUBLE
using Float = double;
using Bits = uint64_t;
using SignedBits = int64_t;
constexpr int FractionBits = 52;
#else
using Float = float;
using Bits = uint32_t;
using SignedBits = int32_t;
constexpr int FractionBits = 23;
#endif

constexpr bool Fused = SUM_FUSED;

#if SUM_INTEGER
using Real = Bits;
constexpr Real Identity = 0;
inline Real accumulate(Real Sum, Real Term, Real) { return Sum + Term; }
#else
using Real = Float;

/// The number of values in a binade.
constexpr Real BinadeSize = Bits(1) << FractionBits;

inline Real getAbsolute(Real X) { return __builtin_elementwise_abs(X); }
inline bool isFinite(Real X) { return __builtin_isfinite(X); }

/// Distinguishes +0 from -0. All NaNs compare equal.
inline bool hasSameBits(Real A, Real B) {
  return __builtin_bit_cast(Bits, A) == __builtin_bit_cast(Bits, B) ||
         (__builtin_isnan(A) && __builtin_isnan(B));
}

/// One step of the serial loop.
inline Real accumulate(Real Sum, Real Term, Real Factor) {
  return Fused ? __builtin_elementwise_fma(Term, Factor, Sum) : Sum + Term;
}

/// A term that changes no sum, not even -0, given a factor of +0.
constexpr Real Identity = -0.0;

/// The top 32 bits of an absolute value. They order as the values do, and cost
/// less to compare.
using Magnitude = uint32_t;
constexpr int DroppedBits = 8 * (sizeof(Real) - sizeof(Magnitude));

inline Magnitude getMagnitude(Real X) {
  return Magnitude(__builtin_bit_cast(Bits, X) >> DroppedBits) & INT32_MAX;
}

/// Returns the smallest absolute value whose magnitude is \p M.
inline Real fromMagnitude(Magnitude M) {
  return __builtin_bit_cast(Real, Bits(M) << DroppedBits);
}

/// The power of two at which the binade starts; zero for subnormals.
inline Real getBinadeFloor(Magnitude M) {
  constexpr int Fraction = FractionBits - DroppedBits;
  return fromMagnitude(M >> Fraction << Fraction);
}

/// The distance between neighbouring values in the binade.
inline Real getUlp(Magnitude M) {
  Real Ulp = getBinadeFloor(M) * (1 / BinadeSize);
  return Ulp == 0 ? __builtin_bit_cast(Real, Bits(1)) : Ulp;
}

/// Rounds down to a multiple of Step, a power of two. Exact while X is within
/// BinadeSteps / 2 steps of zero, and near X beyond.
inline Real roundDownTo(Real X, Real Step) {
  Real Bias = Step * (BinadeSize * 3 / 2);
  Real Nearest = (X + Bias) - Bias;
  return Nearest > X ? Nearest - Step : Nearest;
}
#endif

#endif

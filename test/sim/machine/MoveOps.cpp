// Moves, selections and conversions between registers.
#include "machine/FloatMode.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace sim {
namespace {

Slot emitCopy(Decoder &D, Slot Dest, Slot Source) {
  return D.emitPure(Dest, {Source}, [](uint64_t A) { return A; });
}

unsigned getPartWidth(Type Whole, const Operand &Parts) {
  requireKnown(Parts.Items.size() == 2 || Parts.Items.size() == 4);
  return size_t(8) * Whole.Bytes / Parts.Items.size();
}

void decodeMov(Decoder &D) {
  Type Ty = D.takeType();
  const Operand &To = D.getOperand(0);
  const Operand &From = D.getOperand(1);
  if (To.Kind == Operand::List) {
    unsigned Width = getPartWidth(Ty, To);
    for (size_t N = 0; N < To.Items.size(); ++N)
      D.emitPure(D.getDest(To.Items[N]),
                 {D.getSource(From), D.getConstant(N * Width)},
                 [](uint64_t Whole, uint8_t Shift) { return Whole >> Shift; });
  } else if (From.Kind == Operand::List) {
    unsigned Width = getPartWidth(Ty, From);
    Slot Packed = D.getSource(From.Items[0]);
    for (size_t N = 1; N < From.Items.size(); ++N)
      Packed = D.emitPure(
          D.getDest(),
          {Packed, D.getSource(From.Items[N]), D.getConstant(N * Width)},
          [](uint64_t Low, uint64_t High, uint8_t Shift) {
            return (Low & ((uint64_t(1) << Shift) - 1)) | High << Shift;
          });
  } else {
    emitCopy(D, D.getDest(), D.getSource(From, Ty));
  }
}

void decodeSelp(Decoder &D) {
  Type Ty = D.takeType();
  D.emitPure(D.getDest(),
             {D.getSource(1, Ty), D.getSource(2, Ty), D.getSource(3)},
             [](uint64_t A, uint64_t B, bool First) { return First ? A : B; });
}

/// `Rounding` indexes rni, rzi, rmi and rpi.
double roundToIntegral(double A, uint32_t Rounding) {
  switch (Rounding) {
  case 0:
    return std::nearbyint(A);
  case 1:
    return std::trunc(A);
  case 2:
    return std::floor(A);
  default:
    return std::ceil(A);
  }
}

template <class To, class From> To clampInteger(From A) {
  using Limits = std::numeric_limits<To>;
  if (std::cmp_less(A, Limits::min()))
    return Limits::min();
  return std::cmp_greater(A, Limits::max()) ? Limits::max()
                                            : static_cast<To>(A);
}

template <class To, class From> To clampFloat(From A, uint32_t Mode) {
  using Limits = std::numeric_limits<To>;
  double Whole = roundToIntegral(flushSubnormal(A, Mode), Mode & RoundingMask);
  // A NaN gives zero, unless either type has 64 bits: then only the top bit.
  if (std::isnan(Whole))
    return sizeof(To) < 8 && sizeof(From) < 8
               ? 0
               : static_cast<To>(uint64_t(1) << (8 * sizeof(To) - 1));
  if (Whole <= static_cast<double>(Limits::min()))
    return Limits::min();
  return Whole >= static_cast<double>(Limits::max()) ? Limits::max()
                                                     : static_cast<To>(Whole);
}

template <class To, class From> void emitConversion(Decoder &D, uint32_t Mode) {
  constexpr bool FromFloat = !std::is_integral_v<From>;
  if constexpr (FromFloat &&
                (std::is_integral_v<To> || std::is_same_v<To, From>)) {
    if (int Rounding = D.takeOneOf({"rni", "rzi", "rmi", "rpi"});
        Rounding >= 0) {
      D.emitPure(
          D.getDest(),
          {D.getSource(1, getType<From>()), D.getConstant(Mode | Rounding)},
          [](From A, uint32_t Variant) {
            if constexpr (std::is_integral_v<To>)
              return clampFloat<To>(A, Variant);
            else
              return saturate(
                  static_cast<To>(roundToIntegral(flushSubnormal(A, Variant),
                                                  Variant & RoundingMask)),
                  Variant);
          });
      return;
    }
  }
  if constexpr (!std::is_integral_v<To>)
    computeInMode(D, Mode, [](From A) {
#ifdef __clang__ // Its default code for a u64 turns 0 into -0 when rounding
                 // down.
#pragma STDC FENV_ACCESS ON
#endif
      return static_cast<To>(A);
    });
  else if constexpr (FromFloat)
    throw UnknownInstruction();
  else if (Mode & Saturate)
    D.compute([](From A) { return clampInteger<To>(A); });
  else
    D.compute([](From A) { return static_cast<To>(A); });
}

template <class Visitor> void dispatchNumber(Type Ty, Visitor Visit) {
  dispatchInteger<int8_t, uint8_t, _Float16, float, double>(Ty, Visit);
}

void decodeCvt(Decoder &D) {
  uint32_t Mode = takeFloatMode(D);
  dispatchNumber(D.takeType(), [&]<class To>(To) {
    dispatchNumber(D.takeType(), [&]<class From>(From) {
      emitConversion<To, From>(D, Mode);
    });
  });
}

void decodeCvta(Decoder &D) {
  bool FromGeneric = D.take("to");
  uint64_t Base = getWindowBase(D.takeSpace());
  requireKnown(D.take("u64"));
  D.emitPure(D.getDest(),
             {D.getSource(1), D.getConstant(FromGeneric ? -Base : Base)},
             [](uint64_t Address, uint64_t Shift) { return Address + Shift; });
}

void decodeIsspacep(Decoder &D) {
  D.emitPure(D.getDest(),
             {D.getSource(1), D.getConstant(getWindowBase(D.takeSpace()))},
             [](uint64_t Address, uint64_t Base) {
               uint64_t Window = Address >> 32 << 32;
               for (Space Where : {Space::Shared, Space::Local, Space::Param})
                 if (Window == getWindowBase(Where))
                   return Window == Base;
               return Base == 0;
             });
}

constexpr Rule Rules[] = {
    {"mov", decodeMov},   {"selp", decodeSelp},         {"cvt", decodeCvt},
    {"cvta", decodeCvta}, {"isspacep", decodeIsspacep},
};

} // namespace

std::span<const Rule> getMoveRules() { return Rules; }

} // namespace sim

// Integer arithmetic. This library is built with -fwrapv.
#include "machine/Compare.h"
#include "machine/Decoder.h"

#include <algorithm>

namespace sim {
namespace {

template <class T>
using Widest = std::conditional_t<std::is_signed_v<T>, __int128, __uint128_t>;

template <class T> T multiplyHigh(T A, T B) {
  return static_cast<T>(Widest<T>(A) * B >> (8 * sizeof(T)));
}

/// Sources: two terms, the carry in, and where the carry out goes.
template <class U, bool Subtract>
void addWithCarry(const Op *I, uint64_t *R, Thread &T) {
  __uint128_t A = fromBits<U>(R[I->Src[0]]);
  __uint128_t B = __uint128_t(fromBits<U>(R[I->Src[1]])) + (R[I->Src[2]] & 1);
  __uint128_t Sum = Subtract ? A - B : A + B;
  R[I->Dest] = static_cast<U>(Sum);
  R[I->Src[3]] = (Sum >> (8 * sizeof(U))) & 1;
  SIM_GOTO(I + 1);
}

template <bool Subtract>
void emitCarryChain(Decoder &D, Type Ty, Slot A, Slot B, bool In, bool Out) {
  requireKnown(Ty.Bytes >= 4 && Ty.Kind != Type::Float);
  D.emit(Ty.Bytes == 4 ? addWithCarry<uint32_t, Subtract>
                       : addWithCarry<uint64_t, Subtract>,
         D.getDest(),
         {A, B, In ? D.getCarrySlot() : D.getConstant(0),
          Out ? D.getCarrySlot() : D.createTemporary()});
}

template <bool Subtract, bool CarryIn> void decodeAdd(Decoder &D) {
  Type Ty = D.takeType();
  if (bool CarryOut = D.take("cc"); CarryIn || CarryOut)
    return emitCarryChain<Subtract>(D, Ty, D.getSource(1), D.getSource(2),
                                    CarryIn, CarryOut);
  if (Ty.Kind == Type::Signed && Ty.Bytes == 4 && D.take("sat")) {
    D.compute([](int32_t A, int32_t B) {
      return static_cast<int32_t>(std::clamp<int64_t>(
          Subtract ? int64_t(A) - B : int64_t(A) + B, INT32_MIN, INT32_MAX));
    });
    return;
  }
  dispatchInteger(Ty, [&]<class T>(T) {
    D.compute([](T A, T B) -> T { return Subtract ? A - B : A + B; });
  });
}

enum Half : int8_t { Low, High, Wide };

Half takeHalf(Decoder &D) {
  int Choice = D.takeOneOf({"lo", "hi", "wide"});
  requireKnown(Choice >= 0);
  return static_cast<Half>(Choice);
}

Slot emitProduct(Decoder &D, Type Ty, Half Part, Slot Dest) {
  std::array<Slot, 4> Src = {D.getSource(1), D.getSource(2)};
  requireKnown(Part != Wide || Ty.Bytes < 8);
  dispatchInteger(Ty, [&]<class T>(T) {
    if (Part == Low)
      D.emitPure(Dest, Src, [](T A, T B) -> T { return A * B; });
    else if (Part == High)
      D.emitPure(Dest, Src, [](T A, T B) { return multiplyHigh(A, B); });
    else
      D.emitPure(Dest, Src, [](T A, T B) { return toBits(A) * toBits(B); });
  });
  return Dest;
}

void decodeMul(Decoder &D) {
  Type Ty = D.takeType();
  emitProduct(D, Ty, takeHalf(D), D.getDest());
}

template <bool CarryIn> void decodeMad(Decoder &D) {
  Type Ty = D.takeType();
  Half Part = takeHalf(D);
  if (bool CarryOut = D.take("cc"); CarryIn || CarryOut)
    return emitCarryChain<false>(D, Ty,
                                 emitProduct(D, Ty, Part, D.createTemporary()),
                                 D.getSource(3), CarryIn, CarryOut);
  dispatchInteger(Ty, [&]<class T>(T) {
    if (Part == Low)
      D.compute([](T A, T B, T C) -> T { return A * B + C; });
    else if (Part == High)
      D.compute([](T A, T B, T C) -> T { return multiplyHigh(A, B) + C; });
    else
      D.compute([](T A, T B, uint64_t C) { return toBits(A) * toBits(B) + C; });
  });
}

void decodeMul24(Decoder &D) {
  requireKnown(D.take("lo"));
  dispatchType<int32_t, uint32_t>(D.takeType(), [&]<class T>(T) {
    D.compute(
        [](T A, T B) -> T { return (T(A << 8) >> 8) * (T(B << 8) >> 8); });
  });
}

/// Nothing traps on the device, where a zero divisor gives all ones.
template <bool Remainder> void decodeDivide(Decoder &D) {
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    D.compute([](T A, T B) -> T {
      if (B == 0)
        return T(-1);
      if (std::is_signed_v<T> && B == T(-1))
        return Remainder ? 0 : -A;
      return Remainder ? A % B : A / B;
    });
  });
}

template <bool Largest> void decodeMinMax(Decoder &D) {
  bool Relu = D.take("relu");
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    D.compute(
        [](T A, T B) { return Largest ? std::max(A, B) : std::min(A, B); });
  });
  if (Relu)
    D.emitPure(D.getDest(), {D.getDest()},
               [](int32_t A) { return std::max(A, 0); });
}

template <bool Always> void decodeNegate(Decoder &D) {
  dispatchType<int16_t, int32_t, int64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T A) -> T { return Always || A < 0 ? -A : A; });
  });
}

void decodeSad(Decoder &D) {
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    D.compute([](T A, T B, T C) -> T { return C + (A < B ? B - A : A - B); });
  });
}

void decodeSetp(Decoder &D) {
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    emitSetp<T>(D, D.getSource(1), D.getSource(2));
  });
}

constexpr Rule Rules[] = {
    {"add", decodeAdd<false, false>},
    {"addc", decodeAdd<false, true>},
    {"sub", decodeAdd<true, false>},
    {"subc", decodeAdd<true, true>},
    {"mul", decodeMul},
    {"mul24", decodeMul24},
    {"mad", decodeMad<false>},
    {"madc", decodeMad<true>},
    {"div", decodeDivide<false>},
    {"rem", decodeDivide<true>},
    {"min", decodeMinMax<false>},
    {"max", decodeMinMax<true>},
    {"abs", decodeNegate<false>},
    {"neg", decodeNegate<true>},
    {"sad", decodeSad},
    {"setp", decodeSetp},
};

} // namespace

std::span<const Rule> getIntegerRules() { return Rules; }

} // namespace sim

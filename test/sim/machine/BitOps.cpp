// Logic, shifts and bit fields.
#include "machine/Decoder.h"

#include <algorithm>
#include <functional>

namespace sim {
namespace {

template <class T> constexpr uint32_t Width = 8 * sizeof(T);

uint64_t getLowMask(uint32_t Count) {
  return Count >= 64 ? ~uint64_t(0) : (uint64_t(1) << Count) - 1;
}

/// Readers truncate, so one handler serves every width and predicates too.
template <class Operator> void decodeLogic(Decoder &D) {
  D.takeType();
  D.compute([](uint64_t A, uint64_t B) { return Operator()(A, B); });
}

void decodeNot(Decoder &D) {
  D.takeType();
  D.compute([](uint64_t A) { return ~A; });
}

void decodeCnot(Decoder &D) {
  dispatchInteger(D.takeType(),
                  [&]<class T>(T) { D.compute([](T A) { return A == 0; }); });
}

void decodeLop3(Decoder &D) {
  requireKnown(D.take("b32"));
  D.compute([](uint32_t A, uint32_t B, uint32_t C, uint32_t Table) {
    uint32_t Result = 0;
    for (unsigned Row = 0; Row < 8; ++Row)
      if (Table >> Row & 1)
        Result |= (Row & 4 ? A : ~A) & (Row & 2 ? B : ~B) & (Row & 1 ? C : ~C);
    return Result;
  });
}

void decodeShl(Decoder &D) {
  dispatchType<uint16_t, uint32_t, uint64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T A, uint32_t N) -> T { return N < Width<T> ? A << N : 0; });
  });
}

void decodeShr(Decoder &D) {
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    D.compute([](T A, uint32_t N) -> T {
      return N < Width<T> ? A >> N : A >> (Width<T> - 1) >> 1;
    });
  });
}

template <bool Left, bool Clamp> void emitFunnelShift(Decoder &D) {
  D.compute([](uint32_t Low, uint32_t High, uint32_t N) -> uint32_t {
    uint64_t Both = uint64_t(High) << 32 | Low;
    N = Clamp ? std::min(N, 32U) : N % 32;
    return Left ? Both << N >> 32 : Both >> N;
  });
}

void decodeShf(Decoder &D) {
  int Left = D.takeOneOf({"r", "l"});
  int Clamp = D.takeOneOf({"wrap", "clamp"});
  requireKnown(Left >= 0 && Clamp >= 0 && D.take("b32"));
  if (Left)
    (Clamp ? emitFunnelShift<true, true> : emitFunnelShift<true, false>)(D);
  else
    (Clamp ? emitFunnelShift<false, true> : emitFunnelShift<false, false>)(D);
}

template <class T> T extractField(T A, uint32_t Start, uint32_t Length) {
  if (Length == 0)
    return 0;
  uint64_t Field = Start < Width<T> ? A >> Start : A >> (Width<T> - 1) >> 1;
  if (Length >= Width<T>)
    return Field;
  bool Negative = std::is_signed_v<T> && (Field >> (Length - 1) & 1);
  return Negative ? Field | ~getLowMask(Length) : Field & getLowMask(Length);
}

void decodeBfe(Decoder &D) {
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    D.compute([](T A, uint8_t Start, uint8_t Length) {
      return extractField(A, Start, Length);
    });
  });
}

void decodeSzext(Decoder &D) {
  int Clamp = D.takeOneOf({"wrap", "clamp"});
  requireKnown(Clamp >= 0);
  dispatchType<int32_t, uint32_t>(D.takeType(), [&]<class T>(T) {
    if (Clamp)
      D.compute([](T A, uint32_t N) { return extractField(A, 0, N); });
    else
      D.compute([](T A, uint32_t N) { return extractField(A, 0, N % 32); });
  });
}

void decodeBfi(Decoder &D) {
  dispatchType<uint32_t, uint64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T Field, T Into, uint8_t Start, uint8_t Length) -> T {
      if (Start >= Width<T>)
        return Into;
      uint64_t Mask = getLowMask(Length) << Start;
      return (Into & ~Mask) | (Field << Start & Mask);
    });
  });
}

void decodePrmt(Decoder &D) {
  requireKnown(D.take("b32"));
  D.compute([](uint32_t Low, uint32_t High, uint32_t Selectors) {
    uint64_t Both = uint64_t(High) << 32 | Low;
    uint32_t Result = 0;
    for (unsigned N = 0; N < 4; ++N, Selectors >>= 4) {
      uint32_t Byte = Both >> (8 * (Selectors & 7)) & 0xff;
      if (Selectors & 8)
        Byte = Byte & 0x80 ? 0xff : 0;
      Result |= Byte << (8 * N);
    }
    return Result;
  });
}

void decodeClz(Decoder &D) {
  dispatchType<uint32_t, uint64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T A) { return std::countl_zero(A); });
  });
}

void decodePopc(Decoder &D) {
  dispatchType<uint32_t, uint64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T A) { return std::popcount(A); });
  });
}

void decodeBrev(Decoder &D) {
  dispatchType<uint32_t, uint64_t>(D.takeType(), [&]<class T>(T) {
    D.compute([](T A) {
      T Reversed = 0;
      for (unsigned Bit = 0; Bit < Width<T>; ++Bit)
        Reversed = (Reversed << 1) | ((A >> Bit) & 1);
      return Reversed;
    });
  });
}

/// The highest bit that differs from the sign, or -1.
template <class T> int32_t findHighestBit(T A) {
  bool Negative = std::is_signed_v<T> && A >> (Width<T> - 1);
  return 63 - std::countl_zero(Negative ? ~toBits(A) : toBits(A));
}

void decodeBfind(Decoder &D) {
  bool AsShift = D.take("shiftamt");
  dispatchInteger(D.takeType(), [&]<class T>(T) {
    if (AsShift)
      D.compute([](T A) -> uint32_t {
        return findHighestBit(A) < 0 ? ~0U : Width<T> - 1 - findHighestBit(A);
      });
    else
      D.compute([](T A) { return findHighestBit(A); });
  });
}

constexpr Rule Rules[] = {
    {"and", decodeLogic<std::bit_and<>>},
    {"or", decodeLogic<std::bit_or<>>},
    {"xor", decodeLogic<std::bit_xor<>>},
    {"not", decodeNot},
    {"cnot", decodeCnot},
    {"lop3", decodeLop3},
    {"shl", decodeShl},
    {"shr", decodeShr},
    {"shf", decodeShf},
    {"bfe", decodeBfe},
    {"bfi", decodeBfi},
    {"szext", decodeSzext},
    {"prmt", decodePrmt},
    {"clz", decodeClz},
    {"popc", decodePopc},
    {"brev", decodeBrev},
    {"bfind", decodeBfind},
};

} // namespace

std::span<const Rule> getBitRules() { return Rules; }

} // namespace sim

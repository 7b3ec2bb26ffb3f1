// setp, which integers and floats share.
#ifndef POLYLIFT_SIM_MACHINE_COMPARE_H
#define POLYLIFT_SIM_MACHINE_COMPARE_H

#include "machine/Decoder.h"

namespace sim {

/// Emits the comparison that the instruction's modifier names.
template <class T> void emitComparison(Decoder &D, Slot Dest, Slot X, Slot Y) {
  constexpr bool IsFloat = !std::is_integral_v<T>;
  auto Emit = [&](auto Fn) { D.emitPure(Dest, {X, Y}, Fn); };
  auto Is = [&](std::string_view Name, std::string_view IfUnsigned = "") {
    return D.take(Name) || (std::is_unsigned_v<T> && D.take(IfUnsigned));
  };
  if (Is("eq"))
    return Emit([](T A, T B) { return A == B; });
  if (Is("ne"))
    return Emit([](T A, T B) { return A < B || A > B; });
  if (Is("lt", "lo"))
    return Emit([](T A, T B) { return A < B; });
  if (Is("le", "ls"))
    return Emit([](T A, T B) { return A <= B; });
  if (Is("gt", "hi"))
    return Emit([](T A, T B) { return A > B; });
  if (Is("ge", "hs"))
    return Emit([](T A, T B) { return A >= B; });
  if constexpr (IsFloat) {
    if (Is("equ"))
      return Emit([](T A, T B) { return !(A < B || A > B); });
    if (Is("neu"))
      return Emit([](T A, T B) { return A != B; });
    if (Is("ltu"))
      return Emit([](T A, T B) { return !(A >= B); });
    if (Is("leu"))
      return Emit([](T A, T B) { return !(A > B); });
    if (Is("gtu"))
      return Emit([](T A, T B) { return !(A <= B); });
    if (Is("geu"))
      return Emit([](T A, T B) { return !(A < B); });
    if (Is("num"))
      return Emit(
          [](T A, T B) -> bool { return !__builtin_isunordered(A, B); });
    if (Is("nan"))
      return Emit([](T A, T B) -> bool { return __builtin_isunordered(A, B); });
  }
  throw UnknownInstruction();
}

/// `setp.cmp{.op} p{|q}, x, y{, c}`: p = (x cmp y) op c, q = !(x cmp y) op c.
template <class T> void emitSetp(Decoder &D, Slot X, Slot Y) {
  int Combine = D.takeOneOf({"and", "or", "xor"});
  if (Combine < 0 && D.getOperand(0).Kind != Operand::Pair)
    return emitComparison<T>(D, D.getDest(), X, Y);

  Slot Condition = D.createTemporary();
  emitComparison<T>(D, Condition, X, Y);
  Slot Other = D.emitPure(D.createTemporary(),
                          {Combine < 0 ? D.getConstant(0) : D.getSource(3)},
                          [](bool C) { return C; });
  auto [P, Q] = D.getDestPair();
  for (bool Invert : {false, true})
    D.emitPure(
        Invert ? Q : P,
        {Condition, D.getConstant(Invert), Other, D.getConstant(Combine)},
        [](bool A, bool Not, bool C, int32_t Variant) {
          A = A != Not;
          if (Variant == 0)
            return A && C;
          return Variant == 1 ? A || C : A != C;
        });
}

} // namespace sim

#endif

// Turns instructions into ops. Each family of instructions has a table of
// rules. A rule takes the modifiers that it understands and emits ops; one
// left over makes the instruction unknown.
#ifndef POLYLIFT_SIM_MACHINE_DECODER_H
#define POLYLIFT_SIM_MACHINE_DECODER_H

#include "machine/Kernel.h"

#include <span>
#include <tuple>

namespace sim {

class Decoder;

struct Rule {
  std::string_view Name;
  void (*Decode)(Decoder &D);
};

std::span<const Rule> getBitRules();
std::span<const Rule> getControlRules();
std::span<const Rule> getIntegerRules();
std::span<const Rule> getMemoryRules();
std::span<const Rule> getMoveRules();
std::span<const Rule> getWarpRules();
/// These come first for an instruction that ends with one of their types.
std::span<const Rule> getFloatRules();
std::span<const Rule> getHalfRules();

/// Thrown by a rule for a form that it does not know.
struct UnknownInstruction : std::exception {};

inline void requireKnown(bool Condition) {
  if (!Condition)
    throw UnknownInstruction();
}

template <class T> constexpr Type getType() {
  if constexpr (std::is_same_v<T, bool>)
    return {Type::Predicate, 1};
  else if constexpr (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? Type::Signed : Type::Unsigned, sizeof(T)};
  else
    return {Type::Float, sizeof(T)};
}

/// Calls `Visit(T())` for the one of `Ts` that `Ty` names. Bits are unsigned.
template <class... Ts, class Visitor>
void dispatchType(Type Ty, Visitor Visit) {
  Type::Family Kind = Ty.Kind == Type::Bits ? Type::Unsigned : Ty.Kind;
  requireKnown(((getType<Ts>().Kind == Kind && sizeof(Ts) == Ty.Bytes &&
                 (Visit(Ts()), true)) ||
                ...));
}

template <class... Extra, class Visitor>
void dispatchInteger(Type Ty, Visitor Visit) {
  dispatchType<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
               Extra...>(Ty, Visit);
}

/// Makes a handler of a lambda without captures: its parameters are the op's
/// sources and its result goes to the destination.
template <class Fn, class = decltype(&Fn::operator())> struct Pure;
template <class Fn, class Result, class... Args>
struct Pure<Fn, Result (Fn::*)(Args...) const> {
  static constexpr std::array<Type, sizeof...(Args)> Types = {
      getType<Args>()...};

  static std::tuple<Args...> loadSources(const Op *I, const uint64_t *R) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return std::tuple<Args...>(fromBits<Args>(R[I->Src[Index]])...);
    }(std::index_sequence_for<Args...>());
  }

  static void run(const Op *I, uint64_t *R, Thread &T) {
    R[I->Dest] = toBits<Result>(std::apply(Fn(), loadSources(I, R)));
    SIM_GOTO(I + 1);
  }
};

class Decoder {
public:
  Decoder(Kernel &Result, bool Interleave)
      : Result(Result), Interleave(Interleave) {}
  void decode(const Function &Entry);

  const Function &getFunction() const { return *Func; }
  bool isInterleaved() const { return Interleave; }
  void requireTarget(unsigned Target) const {
    requireKnown(Func->Target >= Target);
  }

  bool take(std::string_view Modifier);
  /// The position in `Choices` of the modifier taken, or -1.
  int takeOneOf(std::initializer_list<std::string_view> Choices);
  void dropPrefixed(std::string_view Prefix);
  Type takeType();
  Space takeSpace();

  size_t getOperandCount() const { return Inst->Operands.size(); }
  const Operand &getOperand(size_t N) const;
  Slot getSource(const Operand &Value, Type As = {});
  Slot getSource(size_t N, Type As = {}) {
    return getSource(getOperand(N), As);
  }
  Slot getDest(const Operand &Value);
  Slot getDest() { return getDest(getOperand(0)); }
  /// The two halves of `a|b`. The second is a sink if there is just `a`.
  std::pair<Slot, Slot> getDestPair();
  Slot getConstant(uint64_t Value);
  Slot createTemporary() { return Result.SlotCount++; }
  Slot getCarrySlot() { return getSlot(UINT64_MAX); }
  /// A variable's address within its own state space.
  uint64_t getAddress(const Variable &V);
  Slot getReturnAddress(const Function &Callee);
  const uint32_t *storeList(std::vector<uint32_t> List);

  /// The reference lasts until the next op is emitted.
  Op &emit(Handler Run, Slot Dest = 0, std::array<Slot, 4> Src = {});
  void emitJump(const Operand &Label);
  /// Points the last op at the callee's first.
  void linkCall(const Function &Callee);

  /// Emits `Dest = Fn(Src...)`.
  template <class Fn> Slot emitPure(Slot Dest, std::array<Slot, 4> Src, Fn) {
    emit(Pure<Fn>::run, Dest, Src);
    return Dest;
  }

  /// Emits the whole of an instruction whose operands are those of `Fn`.
  template <class Fn> Op &compute(Fn, Handler Run = Pure<Fn>::run) {
    return emitWithOperands(Run, Pure<Fn>::Types);
  }

private:
  struct FunctionInfo {
    Slot ReturnAddress = 0;
    size_t FirstOp = 0;
    bool InProgress = false;
  };

  void discoverCallees(const Function &F);
  void decodeFunction(const Function &F);
  void decodeGuarded();
  void decodeUnguarded();
  Op &emitWithOperands(Handler Run, std::span<const Type> Types);
  Slot getSlot(uint64_t Register);

  Kernel &Result;
  bool Interleave;
  const Function *Func = nullptr;
  const Instruction *Inst = nullptr;
  std::vector<std::string_view> Modifiers;
  std::vector<const Function *> Reached;
  std::unordered_map<const Function *, FunctionInfo> Functions;
  std::unordered_map<const Variable *, uint64_t> Addresses;
  std::unordered_map<uint64_t, Slot> Registers;
  std::unordered_map<uint64_t, Slot> Constants;
  /// Ops that still need a Target, and where to find it.
  std::vector<std::pair<size_t, uint32_t>> JumpsToInstructions;
  std::vector<std::pair<size_t, size_t>> JumpsToOps;
  std::vector<std::pair<size_t, const Function *>> Calls;
};

/// Emits an op at which a warp's lanes converge. Its first source is their
/// mask.
Op &emitCollective(Decoder &D, Collective RunCollective, Slot Dest,
                   std::array<Slot, 4> Src);

} // namespace sim

#endif

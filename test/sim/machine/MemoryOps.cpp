// Loads, stores, atomics and asynchronous copies. All of them use generic
// addresses, and remember the region that they touched last.
#include "machine/FloatMode.h"

#include <algorithm>

namespace sim {
namespace {

/// What the slow path needs to know, kept in Op::Mode.
struct Access {
  Space Where;
  Rights Needed;
  uint16_t Bytes;
};

struct Address {
  Space Where;
  Slot Base;
  uint64_t Offset;
};

uint64_t getAddress(const Op *I, const uint64_t *R) {
  return R[I->Src[0]] + I->Offset;
}

bool hitsCachedRegion(const Op *I, uint64_t At, uint64_t Bytes) {
  return At % Bytes == 0 && At >= I->LastRegion->Begin &&
         At + (Bytes - 1) < I->LastRegion->End;
}

[[noreturn]] void faultOnAccess(const Op *I, Thread &T, CUresult Code,
                                uint64_t At, Access What) {
  T.fault(
      I, Code,
      (Code == CUDA_ERROR_MISALIGNED_ADDRESS ? "misaligned " : "illegal ") +
          std::to_string(What.Bytes) +
          (What.Needed == ReadWrite ? "-byte write of " : "-byte read of ") +
          T.Device->describe(At));
}

const Region &locate(const Op *I, Thread &T, uint64_t At, Access What) {
  const Region *Found = T.Device->find(At);
  bool InSpace =
      Found && (What.Where == Space::Generic ||
                getWindowBase(What.Where) ==
                    (Found->Kind == Region::Window ? Found->Begin : 0));
  if (!InSpace || Found->End - At < What.Bytes || Found->Allowed < What.Needed)
    faultOnAccess(I, T, CUDA_ERROR_ILLEGAL_ADDRESS, At, What);
  return *Found;
}

void checkAlignment(const Op *I, Thread &T, uint64_t At, Access What) {
  if (At & (What.Bytes - 1))
    faultOnAccess(I, T, CUDA_ERROR_MISALIGNED_ADDRESS, At, What);
}

/// Finds the op's region or faults, then tries the op again.
[[gnu::noinline]] void miss(const Op *I, uint64_t *R, Thread &T) {
  auto What = std::bit_cast<Access>(I->Mode);
  checkAlignment(I, T, getAddress(I, R), What);
  I->LastRegion = &locate(I, T, getAddress(I, R), What);
  SIM_GOTO(I);
}

template <class V> V read(const Region &In, uint64_t At) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, In.at(At), sizeof(V));
  return fromBits<V>(Bits ^ In.Key);
}

template <class V> void write(const Region &In, uint64_t At, V Value) {
  uint64_t Bits = toBits(Value) ^ In.Key;
  std::memcpy(In.at(At), &Bits, sizeof(V));
}

template <class V, class Action>
void access(const Op *I, uint64_t *R, Thread &T) {
  uint64_t At = getAddress(I, R);
  if (!hitsCachedRegion(I, At, sizeof(V))) [[unlikely]]
    [[clang::musttail]] return miss(I, R, T);
  Action()(I, R, *I->LastRegion, At);
  SIM_GOTO(I + 1);
}

/// Emits `Action(Op, Registers, Region, Address)` for a checked access to a V.
template <class V, class Action>
void emitAccess(Decoder &D, Address At, Rights Needed, Slot Dest,
                std::array<Slot, 2> Values, Action) {
  static const Region &Nowhere = *new Region;
  Op &New = D.emit(access<V, Action>, Dest, {At.Base, Values[0], Values[1]});
  New.Mode = std::bit_cast<uint32_t>(Access{At.Where, Needed, sizeof(V)});
  New.Offset = At.Offset;
  New.LastRegion = &Nowhere;
}

Address decodeAddress(Decoder &D, const Operand &Value, Space Where) {
  if (Value.Kind == Operand::Symbol) {
    Space Home = Value.Var->Where;
    requireKnown(Where == Space::Generic || Where == Home ||
                 (Where == Space::Param && Home == Space::Local));
    return {Home, D.getConstant(0),
            getWindowBase(Home) + D.getAddress(*Value.Var) + Value.Offset};
  }
  if (Where == Space::Param && !D.getFunction().IsKernel)
    Where = Space::Local;
  Slot Base = D.getSource(Value);
  if (Value.RegisterBytes != 4)
    return {Where, Base, getWindowBase(Where) + Value.Offset};
  return {Where,
          D.emitPure(D.createTemporary(), {Base, D.getConstant(Value.Offset)},
                     [](uint32_t A, uint32_t B) { return A + B; }),
          getWindowBase(Where)};
}

/// Lets other threads run, so that one that waits for them makes progress.
void yieldThread(const Op *I, uint64_t *R, Thread &T) {
  if (--T.TimeSlice <= 0)
    return T.stop(I + 1, Thread::Yielded);
  SIM_GOTO(I + 1);
}

/// Takes the modifiers that have no effect under sequential consistency.
/// Returns whether the access may be part of a wait for another thread.
bool takeOrdering(Decoder &D) {
  D.takeOneOf({"cta", "cluster", "gpu", "sys"});
  D.takeOneOf({"ca", "cg", "cs", "lu", "wb", "wt"});
  D.take("nc");
  D.take("weak");
  D.dropPrefixed("L1::");
  D.dropPrefixed("L2::");
  return D.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel",
                      "cv"}) >= 0;
}

/// Checks the alignment of a whole vector, and saves its base from being
/// overwritten by one of its own elements.
void startVector(const Op *I, uint64_t *R, Thread &T) {
  checkAlignment(I, T, getAddress(I, R), std::bit_cast<Access>(I->Mode));
  R[I->Dest] = R[I->Src[0]];
  SIM_GOTO(I + 1);
}

/// Calls `Emit(V(), Address, Operand)` for each element of a load or store.
template <class Emitter>
void forEachElement(Decoder &D, Address At, const Operand &Values, Type Ty,
                    Rights Needed, Emitter Emit) {
  size_t Count = size_t(1) << (D.takeOneOf({"v2", "v4"}) + 1);
  std::span Elements =
      Values.Kind == Operand::List ? Values.Items : std::span(&Values, 1);
  requireKnown(Elements.size() == Count && Count * Ty.Bytes <= 16);
  if (Count > 1) {
    Op &Start = D.emit(startVector, D.createTemporary(), {At.Base});
    Start.Offset = At.Offset;
    Start.Mode = std::bit_cast<uint32_t>(
        Access{At.Where, Needed, static_cast<uint16_t>(Count * Ty.Bytes)});
    At.Base = Start.Dest;
  }
  Type AsInteger = {Ty.Kind == Type::Float ? Type::Bits : Ty.Kind, Ty.Bytes};
  for (const Operand &Element : Elements) {
    dispatchInteger<int8_t, uint8_t>(
        AsInteger, [&](auto Zero) { Emit(Zero, At, Element); });
    At.Offset += Ty.Bytes;
  }
}

void decodeLoad(Decoder &D) {
  bool Polls = takeOrdering(D);
  Address From = decodeAddress(D, D.getOperand(1), D.takeSpace());
  forEachElement(D, From, D.getOperand(0), D.takeType(), ReadOnly,
                 [&]<class V>(V, Address Element, const Operand &To) {
                   emitAccess<V>(D, Element, ReadOnly, D.getDest(To), {},
                                 [](const Op *I, uint64_t *R, const Region &In,
                                    uint64_t At) {
                                   R[I->Dest] = toBits(read<V>(In, At));
                                 });
                 });
  bool MayRace = From.Where != Space::Const && From.Where < Space::Local;
  if (Polls || (D.isInterleaved() && MayRace))
    D.emit(yieldThread);
}

void decodeStore(Decoder &D) {
  takeOrdering(D);
  Type Ty = D.takeType();
  Address To = decodeAddress(D, D.getOperand(0), D.takeSpace());
  requireKnown(To.Where != Space::Const);
  forEachElement(D, To, D.getOperand(1), Ty, ReadWrite,
                 [&]<class V>(V, Address Element, const Operand &Value) {
                   emitAccess<V>(D, Element, ReadWrite, 0,
                                 {D.getSource(Value, Ty)},
                                 [](const Op *I, uint64_t *R, const Region &In,
                                    uint64_t At) {
                                   write(In, At, fromBits<V>(R[I->Src[1]]));
                                 });
                 });
}

/// Calls `Emit` with the lambda that maps old contents and operands to new.
template <class V, class Emitter>
void dispatchUpdate(Decoder &D, Emitter Emit) {
  if (D.take("add"))
    return Emit([](V Old, V A, V) -> V { return Old + A; });
  if constexpr (std::is_integral_v<V>) {
    if (D.take("cas"))
      return Emit([](V Old, V A, V B) { return Old == A ? B : Old; });
    if (D.take("exch"))
      return Emit([](V, V A, V) { return A; });
    if (D.take("and"))
      return Emit([](V Old, V A, V) -> V { return Old & A; });
    if (D.take("or"))
      return Emit([](V Old, V A, V) -> V { return Old | A; });
    if (D.take("xor"))
      return Emit([](V Old, V A, V) -> V { return Old ^ A; });
    if (D.take("min"))
      return Emit([](V Old, V A, V) { return std::min(Old, A); });
    if (D.take("max"))
      return Emit([](V Old, V A, V) { return std::max(Old, A); });
    if (D.take("inc"))
      return Emit([](V Old, V A, V) -> V { return Old >= A ? 0 : Old + 1; });
    if (D.take("dec"))
      return Emit(
          [](V Old, V A, V) -> V { return Old == 0 || Old > A ? A : Old - 1; });
  }
  throw UnknownInstruction();
}

template <class V, class Update> struct AtomicAction {
  void operator()(const Op *I, uint64_t *R, const Region &In,
                  uint64_t At) const {
    // Global memory's adder flushes subnormal floats; shared memory's does not.
    uint32_t Mode = In.Kind == Region::Window ? 0 : FlushSingles;
    V Old = read<V>(In, At);
    V New = Update()(flushSubnormal(Old, Mode),
                     flushSubnormal(fromBits<V>(R[I->Src[1]]), Mode),
                     fromBits<V>(R[I->Src[2]]));
    write(In, At, flushSubnormal(New, Mode));
    R[I->Dest] = toBits(Old);
  }
};

template <bool Returns> void decodeAtomic(Decoder &D) {
  takeOrdering(D);
  Type Ty = D.takeType();
  Address At = decodeAddress(D, D.getOperand(Returns), D.takeSpace());
  Slot Dest = Returns ? D.getDest() : D.createTemporary();
  std::array Values = {D.getSource(Returns + 1, Ty),
                       D.getSource(D.getOperandCount() - 1, Ty)};
  dispatchType<uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double>(
      Ty, [&]<class V>(V) {
        dispatchUpdate<V>(D, [&]<class Update>(Update) {
          emitAccess<V>(D, At, ReadWrite, Dest, Values,
                        AtomicAction<V, Update>());
        });
      });
  if (Returns)
    D.emit(yieldThread);
}

/// Sources: two generic addresses and the bytes to read. The data may arrive
/// at any time before the wait, so until then the destination is poison.
void queueCopy(const Op *I, const uint64_t *R, Thread &T) {
  auto Bytes = static_cast<uint16_t>(I->Mode);
  auto Present = static_cast<uint32_t>(R[I->Src[2]]);
  uint64_t To = R[I->Src[0]];
  uint64_t From = R[I->Src[1]];
  if (Present > Bytes)
    T.fault(I, CUDA_ERROR_ILLEGAL_INSTRUCTION, "the source exceeds the copy");
  Access Write = {Space::Shared, ReadWrite, Bytes};
  checkAlignment(I, T, To, Write);
  Thread::AsyncCopy Copy = {
      locate(I, T, To, Write).at(To), {}, Bytes, T.CommittedGroups};
  if (Present) {
    checkAlignment(I, T, From, {Space::Global, ReadOnly, Bytes});
    const Region &Source = locate(
        I, T, From, {Space::Global, ReadOnly, static_cast<uint16_t>(Present)});
    for (uint32_t N = 0; N < Present; ++N)
      Copy.Data[N] = read<uint8_t>(Source, From + N);
  }
  std::fill_n(Copy.To, Bytes, static_cast<uint8_t>(Poison));
  T.Copies.push_back(Copy);
}

void startCopy(const Op *I, uint64_t *R, Thread &T) {
  queueCopy(I, R, T);
  SIM_GOTO(I + 1);
}

void commitCopies(const Op *I, uint64_t *R, Thread &T) {
  ++T.CommittedGroups;
  SIM_GOTO(I + 1);
}

/// Completes all but the newest groups; the source says how many.
void awaitCopies(const Op *I, uint64_t *R, Thread &T) {
  auto Copy = T.Copies.begin();
  for (;
       Copy != T.Copies.end() && Copy->Group + R[I->Src[0]] < T.CommittedGroups;
       ++Copy)
    std::memcpy(Copy->To, Copy->Data.data(), Copy->Bytes);
  T.Copies.erase(T.Copies.begin(), Copy);
  SIM_GOTO(I + 1);
}

Slot emitGenericAddress(Decoder &D, size_t N, Space Where) {
  requireKnown(D.takeSpace() == Where);
  Address At = decodeAddress(D, D.getOperand(N), Where);
  return D.emitPure(D.createTemporary(), {At.Base, D.getConstant(At.Offset)},
                    [](uint64_t A, uint64_t B) { return A + B; });
}

void decodeCopy(Decoder &D) {
  uint64_t Bytes = D.getOperand(2).Value;
  requireKnown(D.take("ca") ? Bytes == 4 || Bytes == 8 || Bytes == 16
                            : D.take("cg") && Bytes == 16);
  size_t Operands = D.getOperandCount() - D.take("L2::cache_hint");
  D.dropPrefixed("L2::");
  Slot Present = D.getSource(Operands > 3 ? 3 : 2);
  if (Operands > 3 && D.getOperand(3).RegisterBytes == 1)
    Present =
        D.emitPure(D.createTemporary(), {Present, D.getConstant(Bytes)},
                   [](bool Ignore, uint32_t N) { return Ignore ? 0 : N; });
  Slot To = emitGenericAddress(D, 0, Space::Shared);
  Slot From = emitGenericAddress(D, 1, Space::Global);
  D.emit(startCopy, 0, {To, From, Present}).Mode = Bytes;
}

void decodeCp(Decoder &D) {
  D.requireTarget(80);
  requireKnown(D.take("async"));
  if (D.take("commit_group")) {
    D.emit(commitCopies);
  } else if (D.take("wait_group")) {
    D.emit(awaitCopies, 0, {D.getSource(0)});
  } else if (D.take("wait_all")) {
    D.emit(commitCopies);
    D.emit(awaitCopies, 0, {D.getConstant(0)});
  } else {
    decodeCopy(D);
  }
}

void decodeFence(Decoder &D) {
  D.takeOneOf({"sc", "gl"});
  takeOrdering(D);
}

void decodePrefetch(Decoder &D) {
  D.takeSpace();
  D.takeOneOf({"L1", "L2"});
  takeOrdering(D);
}

void decodeNanosleep(Decoder &D) {
  D.takeType();
  D.emit(yieldThread);
}

constexpr Rule Rules[] = {
    {"ld", decodeLoad},           {"ldu", decodeLoad},
    {"st", decodeStore},          {"atom", decodeAtomic<true>},
    {"red", decodeAtomic<false>}, {"cp", decodeCp},
    {"fence", decodeFence},       {"membar", decodeFence},
    {"prefetch", decodePrefetch}, {"nanosleep", decodeNanosleep},
};

} // namespace

std::span<const Rule> getMemoryRules() { return Rules; }

} // namespace sim

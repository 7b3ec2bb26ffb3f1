// Branches, calls and block-wide barriers.
#include "machine/Decoder.h"

namespace sim {
namespace {

void exitThread(const Op *I, uint64_t *, Thread &T) {
  T.stop(I, Thread::Exited);
}

void trap(const Op *I, uint64_t *, Thread &T) {
  T.fault(I, CUDA_ERROR_LAUNCH_FAILED, "trap");
}

/// Mode jumps follow this op, and the source picks one.
void selectJump(const Op *I, uint64_t *R, Thread &T) {
  auto Index = fromBits<uint32_t>(R[I->Src[0]]);
  if (Index >= I->Mode)
    T.fault(I, CUDA_ERROR_ILLEGAL_INSTRUCTION, "no such branch target");
  SIM_GOTO(I + 1 + Index);
}

void call(const Op *I, uint64_t *R, Thread &T) {
  R[I->Dest] = toBits(I + 1);
  SIM_GOTO(I->Target);
}

void returnToCaller(const Op *I, uint64_t *R, Thread &T) {
  SIM_GOTO(fromBits<const Op *>(R[I->Src[0]]));
}

/// The sources are not slots but two local addresses and a size.
void copyParameter(const Op *I, uint64_t *R, Thread &T) {
  std::memcpy(T.Local.data() + I->Src[0], T.Local.data() + I->Src[1],
              I->Src[2]);
  SIM_GOTO(I + 1);
}

void waitAtBarrier(const Op *I, uint64_t *, Thread &T) {
  T.stop(I, Thread::AtBarrier);
}

void decodeBra(Decoder &D) {
  D.take("uni");
  D.emitJump(D.getOperand(0));
}

void decodeBrx(Decoder &D) {
  D.take("uni");
  requireKnown(D.take("idx"));
  const std::vector<Operand> &Labels = D.getOperand(1).Items;
  D.emit(selectJump, 0, {D.getSource(0)}).Mode = Labels.size();
  for (const Operand &Label : Labels)
    D.emitJump(Label);
}

void emitParameterCopies(Decoder &D, std::span<const Operand> Actual,
                         std::span<Variable *const> Formal, bool ToCallee) {
  requireKnown(Actual.size() == Formal.size());
  for (size_t N = 0; N < Actual.size(); ++N) {
    const Variable *To = Formal[N];
    const Variable *From = Actual[N].Var;
    requireKnown(From && From->Where == Space::Local &&
                 To->Where == Space::Local && From->Size == To->Size);
    if (!ToCallee)
      std::swap(To, From);
    D.emit(copyParameter, 0,
           {static_cast<Slot>(D.getAddress(*To)),
            static_cast<Slot>(D.getAddress(*From)),
            static_cast<Slot>(To->Size)});
  }
}

/// `call {(results),} callee {, (arguments)}`
void decodeCall(Decoder &D) {
  D.take("uni");
  size_t Position = D.getOperand(0).Kind == Operand::List;
  const Function *Callee = D.getOperand(Position).Func;
  requireKnown(Callee && !Callee->IsKernel);
  std::span<const Operand> Arguments;
  if (Position + 1 < D.getOperandCount())
    Arguments = D.getOperand(Position + 1).Items;
  emitParameterCopies(D, Arguments, Callee->Parameters, true);
  D.emit(call, D.getReturnAddress(*Callee));
  D.linkCall(*Callee);
  if (Position)
    emitParameterCopies(D, D.getOperand(0).Items, Callee->Results, false);
}

void decodeRet(Decoder &D) {
  D.take("uni");
  if (D.getFunction().IsKernel)
    D.emit(exitThread);
  else
    D.emit(returnToCaller, 0, {D.getReturnAddress(D.getFunction())});
}

template <bool AlwaysAligned> void decodeBarrier(Decoder &D) {
  if (AlwaysAligned && D.take("warp")) {
    requireKnown(D.take("sync"));
    emitCollective(D, [](const Lanes &, uint32_t) {}, 0, {D.getSource(0)});
    return;
  }
  D.take("cta");
  uint32_t Mode = AlwaysAligned || D.take("aligned") ? Aligned : 0;
  bool Reduces = D.take("red");
  if (Reduces) {
    int Variant = D.takeOneOf({"popc", "and", "or"});
    requireKnown(Variant >= 0);
    Mode |= CountVotes << Variant;
    D.takeType();
  } else if (D.take("arrive")) {
    Mode |= ArriveOnly;
  } else {
    requireKnown(D.take("sync"));
  }
  bool HasCount = D.getOperandCount() == (Reduces ? 4 : 2);
  std::array<Slot, 4> Src = {
      D.getSource(Reduces),
      HasCount ? D.getSource(Reduces + 1) : D.getConstant(0),
      Reduces ? D.getSource(D.getOperandCount() - 1) : D.getConstant(0)};
  D.emit(waitAtBarrier, Reduces ? D.getDest() : 0, Src).Mode = Mode;
}

constexpr Rule Rules[] = {
    {"bra", decodeBra},
    {"brx", decodeBrx},
    {"call", decodeCall},
    {"ret", decodeRet},
    {"exit", [](Decoder &D) { D.emit(exitThread); }},
    {"trap", [](Decoder &D) { D.emit(trap); }},
    {"bar", decodeBarrier<true>},
    {"barrier", decodeBarrier<false>},
};

} // namespace

std::span<const Rule> getControlRules() { return Rules; }

} // namespace sim

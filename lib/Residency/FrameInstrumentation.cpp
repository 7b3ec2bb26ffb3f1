#include "Residency/FrameInstrumentation.h"
#include "Residency/HookEmitter.h"
#include "Residency/PrivateMemory.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift::residency {
namespace {

class FrameInstrumenter {
public:
  FrameInstrumenter(Function &Clone, PrivateMemory &Private);
  void run();

private:
  void invalidateVariable(Value *Variable, Instruction *InsertBefore);
  void invalidateStackBelow(Value *StackPointer, Instruction *InsertBefore);
  void instrumentReturn(ReturnInst &Return);

  Function &Clone;
  /// The static allocas and byval arguments that a region may access, with
  /// their sizes in bytes.
  MapVector<Value *, uint64_t> EscapingVariables;
  /// The stack pointer on entry, if a region may access a dynamic alloca.
  Value *EntryStackPointer = nullptr;
};

} // namespace

FrameInstrumenter::FrameInstrumenter(Function &Clone, PrivateMemory &Private)
    : Clone(Clone) {
  const DataLayout &Layout = Clone.getDataLayout();
  bool HasEscapingDynamicAlloca = false;
  for (Instruction &I : instructions(Clone)) {
    auto *Variable = dyn_cast<AllocaInst>(&I);
    if (!Variable || Private.contains(Variable))
      continue;
    if (Variable->isStaticAlloca())
      EscapingVariables[Variable] = *Variable->getAllocationSize(Layout);
    else
      HasEscapingDynamicAlloca = true;
  }
  Instruction *Start = &Clone.getEntryBlock().front();
  if (HasEscapingDynamicAlloca)
    EntryStackPointer = IRBuilder<>(Start).CreateStackSave();
  // The caller copies a byval argument without a hook.
  for (Argument &Parameter : Clone.args())
    if (Parameter.hasByValAttr()) {
      EscapingVariables[&Parameter] =
          Parameter.getPassPointeeByValueCopySize(Layout);
      invalidateVariable(&Parameter, Start);
    }
}

void FrameInstrumenter::invalidateVariable(Value *Variable,
                                           Instruction *InsertBefore) {
  IRBuilder<> B(InsertBefore);
  if (uint64_t Bytes = EscapingVariables.lookup(Variable))
    callRuntime(B, runtime::polylift_invalidate_range,
                {Variable, B.getInt64(Bytes)});
}

void FrameInstrumenter::invalidateStackBelow(Value *StackPointer,
                                             Instruction *InsertBefore) {
  if (!EntryStackPointer)
    return;
  IRBuilder<> B(InsertBefore);
  Value *Top = B.CreateStackSave();
  Value *End = B.CreatePtrToInt(StackPointer, B.getInt64Ty());
  callRuntime(B, runtime::polylift_invalidate_range,
              {Top, B.CreateSub(End, B.CreatePtrToInt(Top, End->getType()))});
}

// Optimisation may have removed a variable's lifetime.end from this path.
void FrameInstrumenter::instrumentReturn(ReturnInst &Return) {
  SmallPtrSet<Value *, 8> Ended;
  for (Instruction &I : *Return.getParent())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(&I)) {
      if (Marker->getIntrinsicID() == Intrinsic::lifetime_end)
        Ended.insert(Marker->getArgOperand(0));
      else
        Ended.erase(Marker->getArgOperand(0));
    }
  for (Value *Variable : make_first_range(EscapingVariables))
    if (!Ended.contains(Variable))
      invalidateVariable(Variable, &Return);
  invalidateStackBelow(EntryStackPointer, &Return);
}

void FrameInstrumenter::run() {
  for (Instruction &I : instructions(Clone)) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (auto *Return = dyn_cast<ReturnInst>(&I))
      instrumentReturn(*Return);
    else if (Call && Call->getIntrinsicID() == Intrinsic::lifetime_end)
      invalidateVariable(Call->getArgOperand(0), Call);
    else if (Call && Call->getIntrinsicID() == Intrinsic::stackrestore)
      invalidateStackBelow(Call->getArgOperand(0), Call);
  }
}

void instrumentFrame(Function &Clone, PrivateMemory &Private) {
  FrameInstrumenter(Clone, Private).run();
}

} // namespace polylift::residency

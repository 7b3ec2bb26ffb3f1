#include "Model/General/Allocations.h"
#include "Model/ControlFlow.h"
#include "Support/RejectReason.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift {

static bool callsBuiltin(const Value &V, ArrayRef<StringRef> Names) {
  const auto *Call = dyn_cast<CallInst>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->isDeclaration() && !Call->isNoBuiltin() &&
         Call->arg_size() > 0 && is_contained(Names, Callee->getName());
}

static bool isHeapAllocation(const Value &V) {
  return callsBuiltin(V, {"malloc", "_Znam", "_Znwm"});
}

static bool isDeallocation(const Value &V) {
  return callsBuiltin(V, {"free", "_ZdaPv", "_ZdaPvm", "_ZdlPv", "_ZdlPvm"});
}

/// Returns true if `IsAllowed` holds for every user of a pointer derived from
/// `Root`, and no user lets the pointer escape.
static bool allUsersSatisfy(const Value &Root,
                            function_ref<bool(const Instruction &)> IsAllowed) {
  SmallSetVector<const Value *, 16> Pointers;
  Pointers.insert(&Root);
  for (size_t Next = 0; Next < Pointers.size(); ++Next)
    for (const User *U : Pointers[Next]->users()) {
      const auto *I = cast<Instruction>(U);
      const auto *Store = dyn_cast<StoreInst>(I);
      if (!IsAllowed(*I) ||
          (Store && Store->getValueOperand() == Pointers[Next]))
        return false;
      if (isa<GetElementPtrInst, PHINode, SelectInst>(I))
        Pointers.insert(I);
      else if (!isa<LoadInst, StoreInst, ICmpInst, LifetimeIntrinsic>(I) &&
               !isDeallocation(*I))
        return false;
    }
  return true;
}

bool isScopedMemoryOperation(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::stacksave, Intrinsic::stackrestore},
                        Call->getIntrinsicID());
  if (isDeallocation(I))
    return isHeapAllocation(*I.getOperand(0));
  return isa<AllocaInst>(I) ||
         (isHeapAllocation(I) &&
          any_of(I.users(), [](const User *U) { return isDeallocation(*U); }));
}

Error declareAllocations(const Loop &Nest, const LoopInfo &Loops,
                         LoopInvariants &Invariants) {
  for (BasicBlock *Block : Nest.blocks())
    for (Instruction &I : make_filter_range(*Block, isScopedMemoryOperation)) {
      const Loop *L = Loops.getLoopFor(Block);
      bool IsAllocation = isa<AllocaInst>(I) || isHeapAllocation(I);
      auto IsInIteration = [&](const Instruction &User) {
        return (L->contains(&User) || isErrorPath(*User.getParent())) &&
               !(isa<PHINode>(User) && User.getParent() == L->getHeader());
      };
      if ((IsAllocation && !allUsersSatisfy(I, IsInIteration)) ||
          (isDeallocation(I) && Nest.isLoopInvariant(I.getOperand(0))))
        return reject(RejectTag::EscapingAddress, I.getDebugLoc(),
                      "memory that the loop allocates or frees outlives an "
                      "iteration");
      if (IsAllocation)
        Invariants.setDeclaredDepth(&I, L->getLoopDepth() + 1 -
                                            Nest.getLoopDepth());
    }
  return Error::success();
}

bool isHeapBlockLocalTo(const Value &Root, const Loop &Nest) {
  return isHeapAllocation(Root) &&
         allUsersSatisfy(Root, [&](const Instruction &User) {
           return Nest.contains(&User) || isa<ICmpInst>(User) ||
                  isDeallocation(User);
         });
}

std::optional<SymbolicValue> evaluateObjectSize(Value &Root,
                                                SymbolicEvaluator &Evaluator) {
  auto GetSize = [](const auto *Object, Type *Ty) {
    return static_cast<int64_t>(Object->getDataLayout().getTypeAllocSize(Ty));
  };
  if (const auto *Global = dyn_cast<GlobalVariable>(&Root)) {
    // Another file may define a larger array of that name.
    if (Global->isDeclaration())
      return std::nullopt;
    return SymbolicValue{GetSize(Global, Global->getValueType()), true, {}};
  }
  auto *Variable = dyn_cast<AllocaInst>(&Root);
  if (!Variable && !isHeapAllocation(Root))
    return std::nullopt;
  std::optional<SymbolicValue> Size =
      Evaluator.evaluate(cast<Instruction>(Root).getOperand(0));
  if (!Size ||
      (!Size->IsExact &&
       !cast<Instruction>(Root).getOperand(0)->getType()->isIntegerTy(64)))
    return std::nullopt;
  if (Variable)
    Size->Value = Size->Value * GetSize(Variable, Variable->getAllocatedType());
  return Size;
}

} // namespace polylift

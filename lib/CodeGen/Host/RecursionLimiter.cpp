#include "CodeGen/Host/RecursionLimiter.h"
#include "CodeGen/Host/Guard.h"
#include "Frontend/UnsupportedCalls.h"
#include "Support/Attributes.h"
#include "Support/RuntimeFunctions.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Instrumentation.h"

using namespace llvm;

namespace polylift {

static SmallVector<CallBase *> findCalls(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  return Calls;
}

RecursionLimiter::RecursionLimiter(Module &Program) {
  TargetLibraryInfoImpl LibraryTable(Program.getTargetTriple());
  TargetLibraryInfo Libraries(LibraryTable);
  CallGraph Graph(Program);
  SmallVector<Function *> CalleesFirst;
  DenseSet<const Function *> CallsOtherModule, ExternallyReachable;
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
    for (CallGraphNode *Node : *Component) {
      Function *F = Node->getFunction();
      if (!F || F->isDeclaration())
        continue;
      CalleesFirst.push_back(F);
      if (Component.hasCycle())
        InCycle.insert(F);
      if (any_of(findCalls(*F), [&](const CallBase *Call) {
            return mayCallOtherModule(*Call, Libraries) ||
                   CallsOtherModule.contains(Call->getCalledFunction());
          }))
        CallsOtherModule.insert(F);
    }
  for (Function *F : reverse(CalleesFirst)) {
    bool IsMain = is_contained({"main", "_QQmain"}, F->getName());
    if (!IsMain && (!F->hasLocalLinkage() || F->hasAddressTaken()))
      ExternallyReachable.insert(F);
    if (ExternallyReachable.contains(F) && CallsOtherModule.contains(F) &&
        !F->doesNotRecurse())
      MayBeReentered.insert(F);
    for (const CallBase *Call : findCalls(*F)) {
      if (ExternallyReachable.contains(F))
        ExternallyReachable.insert(Call->getCalledFunction());
      if (InCycle.contains(F) || CalledFromCycle.contains(F))
        CalledFromCycle.insert(Call->getCalledFunction());
    }
  }
}

static bool canClone(const Function &F) {
  return !F.isVarArg() && !F.isPresplitCoroutine() && !F.hasOptNone() &&
         !hasAddressTakenBlock(F);
}

void RecursionLimiter::saveBaseline(Function &F) {
  if (Baselines.contains(&F) || !canClone(F) ||
      !(mayRecurse(F) || CalledFromCycle.contains(&F)))
    return;
  ValueToValueMapTy ValueMap;
  Function *Clone = CloneFunction(&F, ValueMap);
  Clone->setName(F.getName() + ".baseline");
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(nullptr);
  Clone->addFnAttr(BaselineAttribute);
  Baselines[&F] = Clone;
}

/// Returns the functions that contain a guard, or may after inlining.
RecursionLimiter::FunctionSet RecursionLimiter::findGuardedFunctions() const {
  FunctionSet Guarded(from_range, make_first_range(Baselines));
  for (size_t Index = 0; Index < Guarded.size(); ++Index)
    for (User *U : Guarded[Index]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && !Call->isNoInline() && !InCycle.contains(Guarded[Index]) &&
          CalledFromCycle.contains(Call->getFunction()))
        Guarded.insert(Call->getFunction());
  return Guarded;
}

static void insertDepthCheck(Function &F, Function &Baseline) {
  BasicBlock &Entry = F.getEntryBlock();
  IRBuilder<> B(&Entry, PrepareToSplitEntryBlock(Entry, Entry.begin()));
  DebugLoc Location;
  if (DISubprogram *Scope = F.getSubprogram())
    Location = DILocation::get(F.getContext(), 0, 0, Scope);
  GlobalVariable *Threshold =
      declareRuntimeVariable(*F.getParent(), runtime::polylift_stack_threshold);
  Value *IsBelowThreshold = B.CreateICmpULT(
      B.CreateStackSave(),
      B.CreateLoad(B.getPtrTy(), B.CreateThreadLocalAddress(Threshold)));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      IsBelowThreshold, B.GetInsertPoint(), false,
      MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
  CallInst *IsDeep = callRuntime(B, runtime::polylift_enter_recursion);
  Instruction *End = SplitBlockAndInsertIfThen(B.CreateIsNotNull(IsDeep),
                                               B.GetInsertPoint(), true);
  B.SetInsertPoint(End);
  B.SetCurrentDebugLocation(Location);
  CallInst *Result = forwardArguments(B, F, Baseline);
  Result->setIsNoInline();
  ReplaceInstWithInst(
      End,
      ReturnInst::Create(F.getContext(),
                         Result->getType()->isVoidTy() ? nullptr : Result));
}

void RecursionLimiter::insertDepthChecks() {
  DenseSet<const Function *> HasRegion(from_range, make_first_range(Baselines));
  for (Function *F : findGuardedFunctions())
    saveBaseline(*F);
  for (auto [F, Baseline] : Baselines) {
    for (CallBase *Call : findCalls(*Baseline))
      if (Function *Callee = Baselines.lookup(Call->getCalledFunction());
          Callee && !Call->getCalledFunction()->isInterposable())
        Call->setCalledFunction(Callee);
    if (InCycle.contains(F) || (mayRecurse(*F) && HasRegion.contains(F)))
      insertDepthCheck(*F, *Baseline);
  }
}

} // namespace polylift

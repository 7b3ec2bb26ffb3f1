// Each statement recomputes its operands. If the program also stores a value,
// reloading it is better when its computation calls a math function or makes
// the statement part of a recurrence, as in a dynamic-programming table.
#include "Model/Reloads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift {

constexpr size_t MaxSteps = 64;

/// Returns `V` if it is computed within one iteration of `L`, otherwise null.
static Instruction *getIterationLocalInst(Value *V, const Loop &L) {
  auto *I = dyn_cast<Instruction>(V);
  return I && L.contains(I) &&
                 !(isa<PHINode>(I) && I->getParent() == L.getHeader())
             ? I
             : nullptr;
}

/// Returns true if an address is computed from `V` in the same iteration.
static bool feedsAddress(Value *V, const Loop &L) {
  SmallSetVector<Value *, 16> Steps;
  Steps.insert(V);
  for (size_t Next = 0; Next < std::min(Steps.size(), MaxSteps); ++Next) {
    if (isa<GetElementPtrInst>(Steps[Next]))
      return true;
    if (getIterationLocalInst(Steps[Next], L))
      Steps.insert_range(Steps[Next]->users());
  }
  return false;
}

static bool isReloadProfitable(StoreInst &Store, const Loop &L) {
  Value *Stored = Store.getValueOperand(), *Address = Store.getPointerOperand();
  if (!Store.isSimple() || Stored->hasOneUse() ||
      !getIterationLocalInst(Stored, L) || Stored->getType()->isPointerTy())
    return false;
  const auto *Element = dyn_cast<GetElementPtrInst>(Address);
  bool IsFixedElement =
      Element &&
      all_of(Element->indices(),
             [&](Value *Index) {
               auto *Cast = dyn_cast<CastInst>(Index);
               return L.isLoopInvariant(Cast ? Cast->getOperand(0) : Index);
             }) &&
      L.isLoopInvariant(Element->getPointerOperand());
  SmallSetVector<Value *, 16> Steps;
  Steps.insert(Stored);
  for (size_t Next = 0; Next < std::min(Steps.size(), MaxSteps); ++Next) {
    Instruction *I = getIterationLocalInst(Steps[Next], L);
    // An inspector can repeat a call, but cannot read what the nest stores.
    if (isa_and_nonnull<CallInst>(I) && !isa<IntrinsicInst>(I))
      return !feedsAddress(Stored, L);
    if (auto *Load = dyn_cast_or_null<LoadInst>(I)) {
      // Reloading one element in every iteration would be a new recurrence.
      if (Load->getPointerOperand() != Address && !IsFixedElement &&
          getUnderlyingObject(Load->getPointerOperand()) ==
              getUnderlyingObject(Address))
        return true;
    } else if (I) {
      Steps.insert_range(I->operand_values());
    }
  }
  return false;
}

void reloadStoredValues(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (BasicBlock &Block : F)
    for (Instruction &I : make_early_inc_range(Block)) {
      auto *Store = dyn_cast<StoreInst>(&I);
      const Loop *L = Loops.getLoopFor(&Block);
      if (!Store || !L || !isReloadProfitable(*Store, *L))
        continue;
      Value *Stored = Store->getValueOperand();
      IRBuilder<> B(Store->getNextNode());
      B.SetCurrentDebugLocation(Store->getDebugLoc());
      LoadInst *Reload = B.CreateAlignedLoad(
          Stored->getType(), Store->getPointerOperand(), Store->getAlign());
      Stored->replaceUsesWithIf(Reload, [&](Use &LaterUse) {
        return getIterationLocalInst(LaterUse.getUser(), *L) &&
               Dominators.dominates(Reload, LaterUse);
      });
      if (Reload->use_empty())
        Reload->eraseFromParent();
    }
}

} // namespace polylift

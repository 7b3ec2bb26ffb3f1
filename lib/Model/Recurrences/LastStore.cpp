// A temporary whose address escapes stays in memory, so every iteration stores
// to one element. Only the last store matters: that is a last-value reduction.
#include "Model/Recurrences/Recurrence.h"

using namespace llvm;

namespace polylift {

/// Returns the only store to the element of `Write`, if its statement has all
/// the loads of that element and the store dominates them. Appends those to
/// `Loads`.
static StoreInst *findDominatingStore(Model &M, AccessRef Write,
                                      SmallVectorImpl<Instruction *> &Loads) {
  Statement &S = *Write.Stmt;
  SmallVector<Instruction *, 2> Stores = getAccessUsers(S, Write.Index);
  if (Stores.size() != 1)
    return nullptr;
  for (AccessRef A : getOverlappingAccesses(M, *Write)) {
    if (A == Write)
      continue;
    if (A.Stmt != &S || A->IsWrite || !isSameElement(*A, *Write, S.Domain))
      return nullptr;
    append_range(Loads, getAccessUsers(S, A.Index));
  }
  DominatorTree Dominators(*S.Body);
  return all_of(Loads,
                [&](Instruction *Load) {
                  return isa<LoadInst>(Load) &&
                         Load->getType() == Write->Type &&
                         Dominators.dominates(Stores.front(), Load);
                })
             ? dyn_cast<StoreInst>(Stores.front())
             : nullptr;
}

static bool reduceToLastStore(const RecurrenceContext &Context,
                              AccessRef Write) {
  Statement &S = *Write.Stmt;
  SmallVector<Instruction *, 2> Loads;
  StoreInst *Store = findDominatingStore(Context.M, Write, Loads);
  if (!Store || !isAmongDeepest(Context.M, S))
    return false;
  for (Instruction *Load : Loads)
    Load->replaceAllUsesWith(Store->getValueOperand());
  Reduction R;
  R.Kind = Reduction::Category::ArgMinMax;
  R.Variables = {{Write.Index, Write.Index}};
  R.OutputSlot = S.getOutputSlotCount();
  IRBuilder<> B(Store);
  emitReductionOutput(S, R.OutputSlot, B.getTrue(), B.getFalse(), Store);
  S.Reductions.push_back(R);
  removeDeadCode(S, Context.Optimizer);
  return true;
}

bool replaceWithLastStore(const RecurrenceContext &Context) {
  for (Statement &S : Context.M.Statements)
    for (auto [Index, A] : enumerate(S.Accesses))
      if (A.IsWrite && A.AddressingMode == Access::Addressing::Element &&
          A.Target->Base && !A.Target->IsDeadAfterNest &&
          (A.Type->isIntOrPtrTy() || A.Type->isFloatingPointTy()) &&
          !S.getReduction(Index) && isFixedElement(S, A) &&
          A.getAlignment() >=
              S.Body->getDataLayout().getTypeStoreSize(A.Type) &&
          reduceToLastStore(Context, {&S, static_cast<unsigned>(Index)}))
        return true;
  return false;
}

} // namespace polylift

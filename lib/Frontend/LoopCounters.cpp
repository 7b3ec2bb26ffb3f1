#include "Frontend/LoopCounters.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

/// Returns true if \p Next is a sum or an address with an operand for which
/// \p IsPrevious holds.
static bool isIncrement(const Value *Next,
                        function_ref<bool(const Value *)> IsPrevious) {
  while (const auto *Cast = dyn_cast<CastInst>(Next))
    Next = Cast->getOperand(0);
  return isa<AddOperator, SubOperator, GEPOperator>(Next) &&
         any_of(cast<User>(Next)->operand_values(), [&](const Value *Operand) {
           const auto *Cast = dyn_cast<CastInst>(Operand);
           return IsPrevious(Cast ? Cast->getOperand(0) : Operand);
         });
}

/// Returns the counters of \p L, or their addresses if they are in memory.
static SmallSetVector<const Value *, 16> findCounters(const Loop &L) {
  SmallSetVector<const Value *, 16> Counters;
  for (const PHINode &Phi : L.getHeader()->phis())
    if (any_of(Phi.incoming_values(), [&](const Value *Next) {
          return isIncrement(Next, [&](const Value *V) {
            // Fortran reloads a counter that it has passed to a call.
            return V == &Phi || isa<LoadInst>(V);
          });
        }))
      Counters.insert(&Phi);
  SmallVector<BasicBlock *, 2> Latches;
  L.getLoopLatches(Latches);
  for (const BasicBlock *Latch : Latches)
    for (const Instruction &I : *Latch) {
      const Value *Address = getLoadStorePointerOperand(&I);
      if (isa<StoreInst>(I) && L.isLoopInvariant(Address) &&
          isIncrement(I.getOperand(0), [&](const Value *V) {
            return match(V, m_Load(m_Specific(Address)));
          }))
        Counters.insert(Address);
      // The increment operator of an iterator.
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->arg_size() && isa<AllocaInst>(Call->getArgOperand(0)) &&
          Call->getCalledFunction() &&
          !Call->getCalledFunction()->isDeclaration())
        Counters.insert(Call->getArgOperand(0));
    }
  return Counters;
}

CounterUse getCounterUse(const Loop &L) {
  SmallSetVector<const Value *, 16> Dependent = findCounters(L);
  CounterUse Result =
      Dependent.empty() ? CounterUse::NoCounter : CounterUse::ExitTestOnly;
  for (size_t Index = 0; Index < Dependent.size(); ++Index)
    for (const User *U : Dependent[Index]->users()) {
      const auto *I = dyn_cast<Instruction>(U);
      if (!I || !L.contains(I))
        continue;
      if (isa<GetElementPtrInst, CallBase>(I))
        return CounterUse::Data;
      if (I->isTerminator() && !L.isLoopExiting(I->getParent()))
        Result = CounterUse::Control;
      Dependent.insert(isa<StoreInst>(I) ? getLoadStorePointerOperand(I) : I);
    }
  return Result;
}

} // namespace polylift

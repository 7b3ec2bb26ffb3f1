// `min(min(acc, a), b)` compares the accumulator twice, so it is not matched as
// a reduction. `min(acc, min(a, b))` selects the same operand, except for NaNs.
#include "Model/Reductions/Reductions.h"

using namespace llvm;

namespace polylift {
namespace {

/// `Choice` is `Candidate UpdatePredicate accumulator ? Candidate :
/// accumulator`.
struct SelectLink {
  SelectInst *Choice;
  Value *Candidate;
  CmpInst::Predicate UpdatePredicate;
};

std::optional<SelectLink> matchNextLink(Value *Accumulator) {
  auto Choice = find_if(Accumulator->users(), IsaPred<SelectInst>);
  if (!Accumulator->hasNUses(2) || Choice == Accumulator->user_end())
    return std::nullopt;
  auto *Select = cast<SelectInst>(*Choice);
  bool KeepsIfTrue = Select->getTrueValue() == Accumulator;
  Value *Candidate = Select->getOperand(KeepsIfTrue ? 2 : 1);
  auto *Test = dyn_cast<FCmpInst>(Select->getCondition());
  if (!Test || !Test->hasOneUse() || Test->isCommutative() ||
      !is_contained(Test->operand_values(), Accumulator) ||
      !is_contained(Test->operand_values(), Candidate))
    return std::nullopt;
  CmpInst::Predicate Predicate = Test->getOperand(0) == Candidate
                                     ? Test->getPredicate()
                                     : Test->getSwappedPredicate();
  return SelectLink{Select, Candidate,
                    KeepsIfTrue ? CmpInst::getInversePredicate(Predicate)
                                : Predicate};
}

void reassociateChain(Model &M, const Update &U, ArrayRef<SelectLink> Chain) {
  CmpInst::Predicate UpdatePredicate = Chain.front().UpdatePredicate;
  IRBuilder<> B(Chain.back().Choice);
  Value *Best = Chain.front().Candidate;
  for (const SelectLink &Next : drop_begin(Chain)) {
    Value *IsBetter = B.CreateFCmp(UpdatePredicate, Next.Candidate, Best);
    Value *IsNaN = B.CreateFCmpUNO(Best, Best);
    if (CmpInst::isOrdered(UpdatePredicate)) {
      // The original chain skips a NaN candidate.
      IsBetter = B.CreateOr(IsBetter, IsNaN);
    } else {
      // The original chain selects a NaN and discards all earlier values.
      emitHookCall(B, hook::BailOut, B.getVoidTy(), {IsNaN});
      M.Flags |= POLYLIFT_MAY_BAIL_OUT;
    }
    Best = B.CreateSelect(IsBetter, Next.Candidate, Best);
  }
  U.Store->setOperand(
      0, B.CreateSelect(B.CreateFCmp(UpdatePredicate, Best, U.Load), Best,
                        U.Load));
  for (const SelectLink &Old : reverse(Chain)) {
    auto *Test = cast<Instruction>(Old.Choice->getCondition());
    Old.Choice->eraseFromParent();
    Test->eraseFromParent();
  }
}

} // namespace

void reassociateMinMaxChains(Model &M, Statement &S) {
  for (const Update &U : findUpdates(S)) {
    // Updates of distinct array elements are already parallel.
    if (!determines(S.Domain, {}, S.Accesses[U.Accesses.Write].Subscripts))
      continue;
    SmallVector<SelectLink, 4> Chain;
    Value *Accumulator = U.Load;
    while (std::optional<SelectLink> Next = matchNextLink(Accumulator))
      Accumulator = Chain.emplace_back(*Next).Choice;
    if (Chain.size() > 1 && Accumulator->hasOneUse() &&
        Accumulator == U.Store->getValueOperand() &&
        all_equal(map_range(
            Chain, [](const SelectLink &L) { return L.UpdatePredicate; })))
      reassociateChain(M, U, Chain);
  }
}

} // namespace polylift

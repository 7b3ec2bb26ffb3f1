// A variable that each case of `if (scheme == 0) ... else if (scheme == 1) ...`
// assigns keeps the previous iteration's value only if no case applies. Each
// header phi is followed through selects and other phis, with the parameters
// for which they choose it. The unused phis are a greatest fixed point.
#include "Model/General/ConditionalScalars.h"

using namespace llvm;

namespace polylift {

/// Returns the parameters for which the user of `Operand` may choose it, or
/// null unless that user is a select or a phi.
static isl::set getSelectionContext(NestAnalyses &Info, const Use &Operand) {
  auto *Choice = cast<Instruction>(Operand.getUser());
  if (auto *Phi = dyn_cast<PHINode>(Choice))
    return Info.Flow.getDomain(Phi->getIncomingBlock(Operand), Phi->getParent())
        .params();
  if (!isa<SelectInst>(Choice) || Operand.getOperandNo() == 0)
    return {};
  isl::set Domain = Info.Flow.getDomain(Choice->getParent());
  std::optional<Condition> Test =
      Info.Evaluator.evaluateCondition(Choice->getOperand(0));
  if (Test && Info.Evaluator.addRangeChecks(Test->Assumptions, Domain))
    Domain = Operand.getOperandNo() == 1 ? Domain.intersect(Test->TrueSet)
                                         : Domain.subtract(Test->TrueSet);
  return Domain.params();
}

/// The parameters for which a value reaches each header phi, and under the key
/// null, any use other than a choice.
using UseContexts = MapVector<PHINode *, isl::set>;

static UseContexts findUseContexts(const IterationAnalysis &Analysis,
                                   PHINode &Phi) {
  NestAnalyses &Info = Analysis.Info;
  UseContexts Uses;
  DenseMap<const Value *, isl::set> Reached = {{&Phi, makeParameterUniverse()}};
  auto Visit = [&](Instruction &I, bool IsHeaderPhi) {
    for (const Use &Operand : I.operands()) {
      isl::set Context = Reached.lookup(Operand);
      if (Context.is_null())
        continue;
      isl::set Selected = getSelectionContext(Info, Operand);
      isl::set &Total = Selected.is_null() ? Uses[nullptr]
                        : IsHeaderPhi      ? Uses[cast<PHINode>(&I)]
                                           : Reached[&I];
      Total = uniteNullable(
          Total,
          Context.intersect(Selected.is_null()
                                ? Info.Flow.getDomain(I.getParent()).params()
                                : Selected));
    }
  };
  // Header phis come last, since they use values of later blocks.
  for (bool IsHeaderPhi : {false, true})
    for (BasicBlock *Block : Info.Flow.getBlocks())
      if (Analysis.Innermost->contains(Block))
        for (Instruction &I : *Block)
          if (IsHeaderPhi ==
              (isa<PHINode>(I) && Info.Loops.isLoopHeader(Block)))
            Visit(I, IsHeaderPhi);
  return Uses;
}

UnusedPhis findUnusedPhis(const IterationAnalysis &Analysis,
                          ArrayRef<Loop *> Loops) {
  UnusedPhis Result;
  DenseMap<PHINode *, UseContexts> Uses;
  for (Loop *L : Loops)
    for (PHINode &Phi : L->getHeader()->phis())
      if (Analysis.isCarried(Phi)) {
        Result.Phis.insert(&Phi);
        Uses[&Phi] = findUseContexts(Analysis, Phi);
      }
  // A scalar passes the final value of a parallel loop's phi to later code.
  auto IsUsed = [&](PHINode *Phi) {
    return !Result.Phis.contains(Phi) || any_of(Phi->users(), [&](User *U) {
      return !Analysis.Innermost->contains(cast<Instruction>(U));
    });
  };
  for (bool IsChanged = true; IsChanged;) {
    Result.UseContext = isl::set::empty(makeParameterUniverse().space());
    IsChanged = false;
    for (PHINode *Phi : to_vector(Result.Phis)) {
      isl::set Context = Result.UseContext;
      for (auto &[User, Reaching] : Uses[Phi])
        if (IsUsed(User))
          Context = uniteNullable(Context, Reaching);
      const Loop &L = *Analysis.Info.Loops.getLoopFor(Phi->getParent());
      if (keepsLongLoops(Analysis.getIterations(L), Context.complement()))
        Result.UseContext = Context;
      else
        IsChanged |= Result.Phis.remove(Phi);
    }
  }
  return Result;
}

} // namespace polylift

// The count affects only performance, so a bound that is reloaded in each
// iteration is assumed to be invariant.
#include "Residency/RemainingTripCount.h"
#include "Residency/HookEmitter.h"
#include "Residency/OffloadReachability.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace polylift::residency {

/// Returns the condition of the only exit of \p L, ignoring error paths, or
/// null.
static ICmpInst *findExitTest(const Loop &L) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  erase_if(Exits, [&](Loop::Edge Exit) {
    return Exit.second->isEHPad() ||
           (isa<UnreachableInst>(Exit.second->getTerminator()) &&
            Exit.first != L.getLoopLatch());
  });
  if (Exits.size() != 1)
    return nullptr;
  auto *Branch = dyn_cast<BranchInst>(Exits.front().first->getTerminator());
  return Branch ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
}

static uint64_t getConstantStride(Value *Counter, const Loop &L,
                                  ScalarEvolution &Evolution) {
  if (!Counter->getType()->isIntegerTy())
    return 0;
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Counter));
  const auto *Step =
      Recurrence && Recurrence->getLoop() == &L
          ? dyn_cast<SCEVConstant>(Recurrence->getStepRecurrence(Evolution))
          : nullptr;
  return Step ? Step->getAPInt().abs().getLimitedValue() : 0;
}

SmallVector<CountedLoop>
findCountedLoops(Function &F, const OffloadReachabilityAnalysis &Reachability,
                 FunctionAnalysisManager &Analyses) {
  SmallVector<CountedLoop> CountedLoops;
  for (Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    ICmpInst *ExitTest =
        Reachability.mayOffload(*L) ? findExitTest(*L) : nullptr;
    if (!ExitTest)
      continue;
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    uint64_t LeftStride =
        getConstantStride(ExitTest->getOperand(0), *L, Evolution);
    uint64_t RightStride =
        getConstantStride(ExitTest->getOperand(1), *L, Evolution);
    if (!LeftStride != !RightStride)
      CountedLoops.push_back({ExitTest, LeftStride + RightStride,
                              L->isOutermost() && F.getName() == "main"});
  }
  return CountedLoops;
}

void emitRemainingTripCount(const CountedLoop &Loop,
                            ValueToValueMapTy &ValueMap) {
  auto *ExitTest = cast<ICmpInst>(ValueMap[Loop.ExitTest]);
  IRBuilder<> B(ExitTest);
  Value *Distance = B.CreateBinaryIntrinsic(
      Intrinsic::abs,
      B.CreateSub(ExitTest->getOperand(0), ExitTest->getOperand(1)),
      B.getFalse());
  Value *RemainingCount = B.CreateUDiv(
      B.CreateZExtOrTrunc(Distance, B.getInt64Ty()), B.getInt64(Loop.Stride));
  callRuntime(B, runtime::polylift_set_remaining_trip_count,
              {RemainingCount, B.getInt64(Loop.RunsOnce)});
}

} // namespace polylift::residency

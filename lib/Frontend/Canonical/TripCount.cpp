#include "Frontend/Canonical/TripCount.h"

using namespace llvm;

namespace polylift {

/// Sums and differences of 64-bit bounds within this magnitude do not wrap.
constexpr int64_t MaxWideBound = int64_t{1} << 61;

std::optional<TripCount> TripCount::analyze(NestRewriter &R, Loop &L) {
  auto *Branch = dyn_cast<BranchInst>(L.getHeader()->getTerminator());
  auto *Test = Branch && Branch->isConditional()
                   ? dyn_cast<ICmpInst>(Branch->getCondition())
                   : nullptr;
  SmallVector<Loop::Edge, 4> Exits;
  L.getExitEdges(Exits);
  erase_if(Exits, [](Loop::Edge Exit) {
    return isa<UnreachableInst>(Exit.second->getTerminator());
  });
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy() ||
      Exits.size() != 1 || Exits.front().first != L.getHeader() ||
      L.getLoopLatch() == L.getHeader())
    return std::nullopt;

  CmpInst::Predicate Predicate = L.contains(Branch->getSuccessor(0))
                                     ? Test->getPredicate()
                                     : Test->getInversePredicate();
  unsigned Side = R.getAffineRecurrence(Test->getOperand(0), L) ? 0 : 1;
  if (Side)
    Predicate = CmpInst::getSwappedPredicate(Predicate);
  const SCEVAddRecExpr *Variable =
      R.getAffineRecurrence(Test->getOperand(Side), L);
  ScalarEvolution &Evolution = R.getEvolution();
  TripCount Result(R, L);
  Result.Bound = Evolution.getSCEV(Test->getOperand(1 - Side));
  if (!Variable || Predicate == CmpInst::ICMP_EQ ||
      !Evolution.isLoopInvariant(Result.Bound, &L) ||
      !isEmittable(Result.Bound))
    return std::nullopt;
  Result.Start = Variable->getStart();
  Result.Step = Variable->getOperand(1);
  Result.IsSigned = !CmpInst::isUnsigned(Predicate);
  Result.IsInequality = Predicate == CmpInst::ICMP_NE;
  Result.IsInclusive = CmpInst::isNonStrictPredicate(Predicate);
  Result.IsAscending = Result.IsInequality ? Result.Step->isOne()
                                           : ICmpInst::isLT(Predicate) ||
                                                 ICmpInst::isLE(Predicate);
  Result.Distance = Evolution.getAddExpr(
      Result.IsAscending ? Evolution.getMinusSCEV(Result.Bound, Result.Start)
                         : Evolution.getMinusSCEV(Result.Start, Result.Bound),
      Evolution.getConstant(Variable->getType(), Result.IsInclusive));
  if (Result.IsInequality && !Result.getUnitStepCount())
    return std::nullopt;
  if (!Result.hasConstantStep())
    return Result.isInvariant() && R.isInvariant(Result.Step)
               ? std::optional(Result)
               : std::nullopt;
  return Evolution.isKnownPositive(Result.Step) == Result.IsAscending
             ? std::optional(Result)
             : std::nullopt;
}

const SCEV *TripCount::getUnitStepCount() const {
  return Step->isOne() || Step->isAllOnesValue() ? Distance : nullptr;
}

BasicBlock *TripCount::getExit() const {
  return getBranch()->getSuccessor(L.contains(getBranch()->getSuccessor(0)));
}

const SCEV *TripCount::emit() const {
  ScalarEvolution &Evolution = R.getEvolution();
  Instruction *Preheader = L.getLoopPreheader()->getTerminator();
  Type *Wide = Type::getInt64Ty(Preheader->getContext());
  auto Widen = [&](const SCEV *Narrow) {
    return IsSigned ? Evolution.getNoopOrSignExtend(Narrow, Wide)
                    : Evolution.getNoopOrZeroExtend(Narrow, Wide);
  };
  auto Orient = [&](const SCEV *Difference) {
    return IsAscending ? Difference : Evolution.getNegativeSCEV(Difference);
  };
  auto Add = [&](const SCEV *Term, int64_t Number) {
    return Evolution.getAddExpr(Term,
                                Evolution.getConstant(Wide, Number, true));
  };

  // The variable does not wrap, even in its last step.
  unsigned Width = Start->getType()->getIntegerBitWidth();
  int64_t Max = Width == 64 ? MaxWideBound : maxIntN(Width + !IsSigned);
  int64_t Min = IsSigned ? -Max - 1 : 0;
  const SCEV *Stride = Orient(Evolution.getNoopOrSignExtend(Step, Wide));
  R.requireRange(Stride, 1, INT32_MAX, Preheader);
  R.requireRange(
      Evolution.getAddExpr(Widen(Bound), Orient(Add(Stride, IsInclusive - 1))),
      Min, Max, Preheader);
  if (Width == 64) {
    R.requireRange(Start, Min, Max, Preheader);
    R.requireRange(Bound, Min, Max, Preheader);
  }
  const SCEV *WideDistance = Evolution.getNoopOrSignExtend(Distance, Wide);
  R.requireRange(Evolution.getMinusSCEV(Add(Orient(Evolution.getMinusSCEV(
                                                Widen(Bound), Widen(Start))),
                                            IsInclusive),
                                        WideDistance),
                 0, 0, Preheader);

  if (isInvariant() && !IsInequality)
    WideDistance = Evolution.getSMaxExpr(WideDistance, Evolution.getZero(Wide));
  else
    R.requireRange(WideDistance, 0, INT64_MAX, Preheader);
  if (Stride->isOne())
    return WideDistance;
  Value *Dividend =
      R.emit(Evolution.getAddExpr(WideDistance, Add(Stride, -1)), Preheader);
  Value *Divisor = R.emit(Stride, Preheader);
  return Evolution.getSCEV(
      IRBuilder<>(isInvariant() ? R.getEntryPoint() : Preheader)
          .CreateSDiv(Dividend, Divisor));
}

void TripCount::replaceExitTest(Value *Count) const {
  BranchInst *Branch = getBranch();
  if (!L.contains(Branch->getSuccessor(0)))
    Branch->swapSuccessors();
  PHINode *Counter = R.getCounter(L);
  Branch->setCondition(IRBuilder<>(Branch).CreateICmpSLT(Counter, Count));
}

bool TripCount::canNormalize() const {
  return none_of(*L.getHeader(),
                 [](Instruction &I) { return I.mayHaveSideEffects(); }) &&
         all_of(getExit()->phis(), [&](PHINode &Result) {
           Value *LiveOut = Result.getIncomingValue(0);
           return isa<PHINode>(LiveOut) || L.isLoopInvariant(LiveOut) ||
                  R.getAffineRecurrence(LiveOut, L);
         });
}

void TripCount::normalize(const SCEV *Count) const {
  BasicBlock *Header = L.getHeader();
  Instruction *Preheader = L.getLoopPreheader()->getTerminator();
  for (PHINode &Result : getExit()->phis())
    if (const SCEVAddRecExpr *LiveOut =
            R.getAffineRecurrence(Result.getIncomingValue(0), L))
      Result.setIncomingValue(
          0, R.emit(R.evaluateAffine(*LiveOut, Count), Preheader));
  PHINode *Counter = R.getCounter(L);
  SmallVector<std::pair<PHINode *, Value *>, 4> Inductions;
  for (PHINode &Phi : Header->phis())
    if (const SCEVAddRecExpr *Induction = R.getAffineRecurrence(&Phi, L);
        Induction && &Phi != Counter)
      Inductions.emplace_back(
          &Phi, R.emit(Induction, &*Header->getFirstInsertionPt()));
  for (auto [Phi, ClosedForm] : Inductions) {
    Phi->replaceAllUsesWith(ClosedForm);
    Phi->eraseFromParent();
  }
  replaceExitTest(R.emit(Count, Preheader));

  BranchInst *Branch = getBranch();
  BasicBlock *Next = Branch->getSuccessor(0);
  BasicBlock *Body =
      BasicBlock::Create(Header->getContext(), "", Header->getParent(), Next);
  Body->splice(Body->end(), Header, Header->getFirstNonPHIIt(),
               cast<Instruction>(Branch->getCondition())->getIterator());
  BranchInst::Create(Next, Body);
  Next->replacePhiUsesWith(Header, Body);
  Branch->setSuccessor(0, Body);
  L.addBasicBlockToLoop(Body, R.getLoops());
}

/// `i < n; i += step` is not affine, but `iteration < count` is.
bool rewriteRuntimeStep(NestRewriter &R, Loop &L) {
  std::optional<TripCount> Count = TripCount::analyze(R, L);
  if (!Count || Count->hasConstantStep())
    return false;
  Count->replaceExitTest(R.emit(Count->emit(), R.getEntryPoint()));
  return true;
}

} // namespace polylift

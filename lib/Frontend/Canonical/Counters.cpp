// Closed forms for counters that the model would treat as carried scalars:
// those that inner loops advance, as `k++` in a nest does, and those whose step
// is itself a counter.
#include "Frontend/Canonical/TripCount.h"
#include "llvm/IR/PatternMatch.h"
#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

bool rewriteCounterExitValues(NestRewriter &R, Loop &L) {
  std::optional<TripCount> Count =
      L.isOutermost() ? std::nullopt : TripCount::analyze(R, L);
  if (!Count)
    return false;
  const SCEV *Iterations = nullptr;
  for (PHINode &Result : make_early_inc_range(Count->getExit()->phis())) {
    const SCEVAddRecExpr *Counter =
        R.getAffineRecurrence(Result.getIncomingValue(0), L);
    if (!Counter || !feedsAddress(&Result))
      continue;
    Iterations = Iterations ? Iterations : Count->emit();
    Result.replaceAllUsesWith(R.emit(R.evaluateAffine(*Counter, Iterations),
                                     L.getLoopPreheader()->getTerminator()));
    Result.eraseFromParent();
  }
  return Iterations != nullptr;
}

/// Returns true if `Phi` advances by a chain of additions within `L`, of terms
/// that are invariant in the nest. The model recognises those itself.
static bool isSimpleInduction(NestRewriter &R, const Loop &L, PHINode &Phi) {
  Value *Link = Phi.getIncomingValueForBlock(L.getLoopLatch());
  while (isa<BinaryOperator, CastInst, GetElementPtrInst>(Link)) {
    auto Variants = make_filter_range(
        cast<User>(Link)->operand_values(),
        [&](Value *Operand) { return !R.getNest().isLoopInvariant(Operand); });
    if (!hasSingleElement(Variants))
      return false;
    Link = *Variants.begin();
  }
  return Link == &Phi;
}

bool rewritePolynomialCounters(NestRewriter &R, Loop &L) {
  for (PHINode &Phi : L.getHeader()->phis()) {
    const SCEVAddRecExpr *Counter = R.getRecurrence(&Phi, L);
    if (!Counter || isSimpleInduction(R, L, Phi) || !feedsAddress(&Phi))
      continue;
    Phi.replaceAllUsesWith(
        R.emit(Counter, &*L.getHeader()->getFirstInsertionPt()));
    Phi.eraseFromParent();
    return true;
  }
  return false;
}

/// Returns the largest N for which Start + N * Step and all earlier sums are
/// exact, or zero.
static int64_t getExactSumCount(const APFloat &Start, const APFloat &Step) {
  constexpr int MaxFractionBits = 16;
  if (Start.isNegZero() || !Step.isNormal())
    return 0;
  double Limit = std::ldexp(
      1, static_cast<int>(APFloat::semanticsPrecision(Step.getSemantics())));
  for (int Bits = 0; Bits <= MaxFractionBits; ++Bits) {
    double First = std::ldexp(std::abs(Start.convertToDouble()), Bits);
    double Increment = std::ldexp(std::abs(Step.convertToDouble()), Bits);
    if (First < Limit && First == std::floor(First) &&
        Increment == std::floor(Increment))
      return static_cast<int64_t>((Limit - First) / Increment) - 1;
  }
  return 0;
}

/// `x += 0.5` equals a product while its sums are exact.
bool rewriteExactFloatCounters(NestRewriter &R, Loop &L) {
  constexpr int64_t MinExactSumCount = 1 << 16;
  for (PHINode &Phi : L.getHeader()->phis()) {
    Value *First = Phi.getIncomingValueForBlock(L.getLoopPreheader());
    const APFloat *Start = nullptr, *Step = nullptr;
    if (!(Phi.getType()->isFloatTy() || Phi.getType()->isDoubleTy()) ||
        !match(First, m_APFloat(Start)) ||
        !match(Phi.getIncomingValueForBlock(L.getLoopLatch()),
               m_c_FAdd(m_Specific(&Phi), m_APFloat(Step))))
      continue;
    int64_t MaxCount = getExactSumCount(*Start, *Step);
    std::optional<TripCount> Count = TripCount::analyze(R, L);
    if (!Count || MaxCount < MinExactSumCount)
      continue;
    R.requireRange(Count->emit(), 0, MaxCount,
                   L.getLoopPreheader()->getTerminator());
    PHINode *Counter = R.getCounter(L);
    IRBuilder<> B(&*L.getHeader()->getFirstInsertionPt());
    Phi.replaceAllUsesWith(B.CreateFAdd(
        First, B.CreateFMul(B.CreateSIToFP(Counter, Phi.getType()),
                            ConstantFP::get(Phi.getType(), *Step))));
    Phi.eraseFromParent();
    return true;
  }
  return false;
}

} // namespace polylift

// Evaluates comparisons and their Boolean combinations to integer sets.
#include "Model/Evaluator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

std::optional<SymbolicValue>
SymbolicEvaluator::evaluateDifference(Value *Left, Value *Right, bool Signed) {
  std::optional<SymbolicValue> Result = evaluateExact(Left, Signed);
  std::optional<SymbolicValue> Other = evaluateExact(Right, Signed);
  if (!Result || !Other)
    return std::nullopt;
  Result->Value = Result->Value - Other->Value;
  mergeAssumptions(Result->Assumptions, Other->Assumptions);
  return isAffine(Result->Value) ? Result : std::nullopt;
}

std::optional<Condition>
SymbolicEvaluator::evaluateComparison(CmpInst::Predicate Predicate, Value *Left,
                                      Value *Right) {
  std::optional<SymbolicValue> Difference =
      evaluateDifference(Left, Right, !CmpInst::isUnsigned(Predicate));
  if (!Difference)
    return std::nullopt;
  isl::pw_aff Value = toIsl(Difference->Value), Zero = makeConstant(Space, 0);
  isl::set TrueSet = ICmpInst::isLT(Predicate)       ? Value.lt_set(Zero)
                     : ICmpInst::isLE(Predicate)     ? Value.le_set(Zero)
                     : ICmpInst::isGT(Predicate)     ? Value.gt_set(Zero)
                     : ICmpInst::isGE(Predicate)     ? Value.ge_set(Zero)
                     : Predicate == CmpInst::ICMP_EQ ? Value.eq_set(Zero)
                                                     : Value.ne_set(Zero);
  return Condition{TrueSet.coalesce(), Difference->Assumptions};
}

std::optional<Condition> SymbolicEvaluator::evaluateCondition(Value *V) {
  Value *Left = nullptr, *Right = nullptr;
  std::optional<Condition> Result;
  if (auto *Compare = dyn_cast<ICmpInst>(V);
      Compare && !(Compare->isEquality() && Invariants.contains(V))) {
    Result = evaluateComparison(Compare->getPredicate(), Compare->getOperand(0),
                                Compare->getOperand(1));
  } else if (match(V, m_Not(m_Value(Left)))) {
    if ((Result = evaluateCondition(Left)))
      Result->TrueSet = Result->TrueSet.complement();
  } else if (match(V, m_LogicalOp(m_Value(Left), m_Value(Right)))) {
    Result = evaluateCondition(Left);
    std::optional<Condition> Other =
        Result ? evaluateCondition(Right) : std::nullopt;
    if (Result && Other) {
      Result->TrueSet =
          match(V, m_LogicalAnd())
              ? Result->TrueSet.intersect(Other->TrueSet).coalesce()
              : Result->TrueSet.unite(Other->TrueSet).coalesce();
      mergeAssumptions(Result->Assumptions, Other->Assumptions);
    } else {
      Result.reset();
    }
  }
  if (Result && toUnsigned(Result->TrueSet.n_basic_set()) <= MaxPieces)
    return Result;
  if (!Invariants.contains(V))
    return std::nullopt;
  return Condition{toIsl(getInvariantAtom(V)).gt_set(makeConstant(Space, 0)),
                   {}};
}

std::optional<Condition>
SymbolicEvaluator::evaluateLoopCondition(Value *V, bool ContinueValue,
                                         unsigned Dim) {
  if (Value *Inverse = nullptr; match(V, m_Not(m_Value(Inverse))))
    return evaluateLoopCondition(Inverse, !ContinueValue, Dim);
  // `p != end` equals `p < end` if p starts at or before `end` and its step
  // divides the distance.
  auto *Compare = dyn_cast<ICmpInst>(V);
  if (Compare && Compare->getPredicate() ==
                     (ContinueValue ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ)) {
    std::optional<SymbolicValue> Difference = evaluateDifference(
        Compare->getOperand(0), Compare->getOperand(1), true);
    int64_t Step =
        Difference ? getCoefficients(Difference->Value)[Dim].getConstantTerm()
                   : 0;
    if (!Difference || Step == 0)
      return std::nullopt;
    Polynomial Increasing = Difference->Value * (Step > 0 ? 1 : -1);
    Polynomial Start = Increasing - Polynomial({Dim}, std::abs(Step));
    Difference->Assumptions.push_back({Start, INT64_MIN, 0});
    if (std::abs(Step) > 1)
      Difference->Assumptions.push_back(
          {getFunctionAtom(toIsl(Start).mod(std::abs(Step))), 0, 0});
    return Condition{toIsl(Increasing).lt_set(makeConstant(Space, 0)),
                     Difference->Assumptions};
  }
  std::optional<Condition> Result = evaluateCondition(V);
  if (Result && !ContinueValue)
    Result->TrueSet = Result->TrueSet.complement();
  return Result;
}

} // namespace polylift

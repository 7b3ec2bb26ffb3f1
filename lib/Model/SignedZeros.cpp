#include "Model/SignedZeros.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

/// Returns the operand of `I` that the host selects if both are zero. Returns
/// null if `I` is not `minnum` or `maxnum`, or if the sign cannot matter.
static Value *getSignedZeroResult(const Instruction &I) {
  Value *First = nullptr, *Second = nullptr;
  if (!match(&I, m_CombineOr(m_FMinNum(m_Value(First), m_Value(Second)),
                             m_FMaxNum(m_Value(First), m_Value(Second)))) ||
      I.hasNoSignedZeros())
    return nullptr;
  SimplifyQuery Query(I.getDataLayout());
  if (match(First, m_NonZeroFP()) || match(Second, m_NonZeroFP()) ||
      (cannotBeNegativeZero(First, Query) &&
       cannotBeNegativeZero(Second, Query)))
    return nullptr;
  // Matches combineFMinNumFMaxNum in LLVM's X86ISelLowering.cpp.
  return isKnownNeverNaN(Second, Query) ? Second : First;
}

void lowerMinMaxSignedZero(Function &Body) {
  SmallVector<std::pair<Instruction *, bool>, 4> Calls;
  for (Instruction &I : instructions(Body))
    if (Value *Result = getSignedZeroResult(I))
      Calls.emplace_back(&I, Result != I.getOperand(0));
  for (auto [Call, ReturnsSecond] : Calls) {
    IRBuilder<> B(Call);
    Value *Lowered = B.CreateSelect(
        B.CreateFCmpOEQ(Call->getOperand(0), Call->getOperand(1)),
        Call->getOperand(ReturnsSecond), B.Insert(Call->clone()));
    Call->replaceAllUsesWith(Lowered);
    Call->eraseFromParent();
  }
}

} // namespace polylift

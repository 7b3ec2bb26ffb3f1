// Subscripts that are a data-dependent choice among a few affine alternatives,
// such as `j - 1` or `j` in an upwind scheme. Enumerating them bounds the
// access without an inspector, which would need the data on the host at every
// invocation.
#include "Model/Evaluator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift {

constexpr size_t MaxOffsets = 6;

/// Returns an integer `select` or `phi` that prevents the evaluation of `V`.
Instruction *SymbolicEvaluator::findChoice(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !M.Nest.contains(I) || evaluate(I))
    return nullptr;
  if (Value *Alternative = SelectedOperands.lookup(I))
    return findChoice(Alternative);
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    const Loop *L = Loops.getLoopFor(I->getParent());
    bool WithinIteration = L->getHeader() != I->getParent() &&
                           all_of(Phi->blocks(), [&](BasicBlock *From) {
                             return Loops.getLoopFor(From) == L;
                           });
    return WithinIteration && I->getType()->isIntegerTy() ? I : nullptr;
  }
  if (isa<SelectInst>(I))
    return I->getType()->isIntegerTy() ? I : nullptr;
  if (!isa<GetElementPtrInst, BinaryOperator, CastInst, MinMaxIntrinsic>(I))
    return nullptr;
  // Every operand must be evaluated, so only the first failure matters.
  for (Value *Operand : I->operands())
    if (!evaluate(Operand) &&
        (Operand->getType()->isIntegerTy() || isa<GetElementPtrInst>(Operand)))
      return findChoice(Operand);
  return nullptr;
}

SmallVector<SymbolicValue, 1>
SymbolicEvaluator::getAlternativeOffsets(Value *Pointer,
                                         unsigned MaxChoiceDepth) {
  if (std::optional<SymbolicValue> Offset = getOffset(Pointer))
    return {*Offset};
  Instruction *Choice = MaxChoiceDepth ? findChoice(Pointer) : nullptr;
  if (!Choice)
    return {};
  SmallVector<SymbolicValue, 1> Offsets;
  for (Value *Alternative :
       drop_begin(Choice->operands(), isa<SelectInst>(Choice) ? 1 : 0)) {
    SelectedOperands[Choice] = Alternative;
    // Results that assume `Alternative` must not mix with the cached ones.
    auto Cached = std::move(Evaluated);
    Evaluated.clear();
    SmallVector<SymbolicValue, 1> AlternativeOffsets =
        getAlternativeOffsets(Pointer, MaxChoiceDepth - 1);
    Evaluated = std::move(Cached);
    SelectedOperands.erase(Choice);
    if (AlternativeOffsets.empty() ||
        Offsets.size() + AlternativeOffsets.size() > MaxOffsets)
      return {};
    append_range(Offsets, AlternativeOffsets);
  }
  return Offsets;
}

} // namespace polylift

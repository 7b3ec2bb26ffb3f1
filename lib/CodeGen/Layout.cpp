#include "CodeGen/Layout.h"

using namespace llvm;

namespace polylift {

Int emitExtent(Emitter &E, const Interval &Range) {
  return E.evaluate(Range.Last) - E.evaluate(Range.First) + 1;
}

Value *emitElementAddress(Emitter &E, Value *Start, const Array &Target,
                          const Storage *Allocation,
                          ArrayRef<Value *> Subscripts) {
  // Separate the constant offsets, so that adjacent elements share the products
  // of the variable parts.
  Int VariableOffset = E.getLiteral(0), RowOffset = VariableOffset,
      ConstantOffset = VariableOffset, Stride = E.getLiteral(Target.UnitSize);
  for (size_t Dim = Subscripts.size(); Dim-- > 0;) {
    if (Allocation && Allocation->Bounds[Dim].First.is_null())
      continue;
    auto [Variable, Offset] = E.wrap(Subscripts[Dim]).splitConstantOffset();
    if (Allocation)
      Variable = Variable - E.evaluate(Allocation->Bounds[Dim].First);
    else if (Target.Kind != Array::StorageKind::Scalar)
      Stride = E.evaluate(Target.Strides[Dim]);
    VariableOffset = VariableOffset + Variable * Stride;
    Int &Accumulated = isa<Constant>(static_cast<Value *>(Stride))
                           ? ConstantOffset
                           : RowOffset;
    Accumulated = Accumulated + Stride * Offset;
    if (Allocation)
      Stride = Stride * emitExtent(E, Allocation->Bounds[Dim]);
  }
  return E.CreatePtrAdd(
      E.CreatePtrAdd(E.CreatePtrAdd(Start, VariableOffset), RowOffset),
      ConstantOffset);
}

Int emitVolume(Emitter &E, ArrayRef<Interval> Box, int64_t Factor) {
  Value *Volume = E.getInt64(Factor);
  for (const Interval &Range : Box) {
    if (Range.First.is_null())
      continue;
    Int Extent = emitExtent(E, Range).max(0);
    Volume = E.CreateIntrinsic(Intrinsic::smul_fix_sat, {E.getInt64Ty()},
                               {Volume, Extent, E.getInt32(0)});
  }
  return E.wrap(Volume);
}

Int emitLinearIndex(Emitter &E, ArrayRef<Interval> Box,
                    ArrayRef<Value *> Point) {
  Int Position = E.getLiteral(0);
  for (auto [Range, Coordinate] : zip(Box, Point))
    Position = Position * emitExtent(E, Range) +
               (E.wrap(Coordinate) - E.evaluate(Range.First));
  return Position;
}

Type *getVariableType(const ParallelReduction &Red, unsigned Variable) {
  return Red.Stmt->Accesses[Red.Info->Variables[Variable].Write].Type;
}

std::string getTermCountParameter(const Reduction &R) {
  return "terms." + std::to_string(R.DynamicTermCount->Index);
}

Int emitTermCount(Emitter &E, const ParallelReduction &Red) {
  if (Red.Info->DynamicTermCount)
    return E.getParameter(getTermCountParameter(*Red.Info));
  Int Count = E.getLiteral(Red.TermCount);
  for (const Interval &Range : Red.Box)
    Count = Count * emitExtent(E, Range);
  return E.emitSetCondition(Red.Domain.params()).select(Count, E.getLiteral(0));
}

SmallVector<TermList, 3> getTermLists(const ParallelReduction &Red) {
  SmallVector<TermList, 3> Lists;
  auto Add = [&](TermList::ListKind Kind, Constant *Identity) {
    Lists.push_back({Kind, Identity->getType(),
                     Lists.empty() ? 0 : Lists.back().getEndOffset(),
                     Identity});
  };
  bool IsFetchAdd = Red.Info->Kind == Reduction::Category::FetchAdd;
  if (Red.Info->Kind == Reduction::Category::Scattered || IsFetchAdd)
    Add(TermList::Targets,
        ConstantInt::get(Type::getInt64Ty(getVariableType(Red)->getContext()),
                         0));
  if (IsFetchAdd)
    return Lists;
  Add(TermList::Terms,
      ConstantExpr::getBinOpIdentity(getVariableType(Red)->isIntegerTy()
                                         ? Instruction::Add
                                         : Instruction::FAdd,
                                     getVariableType(Red)));
  if (Red.IsFused)
    Add(TermList::Factors, ConstantFP::get(getVariableType(Red), 1.0));
  return Lists;
}

} // namespace polylift

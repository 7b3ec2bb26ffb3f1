// In `old = a[i]; a[i] = old + previous; previous = old`, the previous value
// cannot be computed again, because its input is overwritten. Instead iteration
// i writes element i + 1 of a temporary and reads element i, so that the loop
// can be distributed.
#include "Model/CarriedScalars.h"
#include "Model/Dependences.h"

using namespace llvm;

namespace polylift {

/// Returns the only write of `Scalar`, if it follows all the reads in each
/// iteration but the one that exits.
static std::optional<AccessRef> findCarryingWrite(Model &M,
                                                  const Array &Scalar) {
  SmallVector<AccessRef, 8> Reads = M.getAccessesTo(Scalar);
  auto IsWrite = [](AccessRef A) { return A->IsWrite; };
  if (count_if(Reads, IsWrite) != 1)
    return std::nullopt;
  AccessRef Write = *find_if(Reads, IsWrite);
  erase(Reads, Write);
  const Statement &Writer = *Write.Stmt;
  if (Reads.empty() || Writer.getDepth() != 1 || !Write->IsMustAccess)
    return std::nullopt;
  isl::pw_aff Iteration = getDimension(Writer.Domain, 0);
  isl::set Written =
      makeMap(Writer.Domain, {Iteration.add_constant(1)}).range();
  isl::set Defined =
      Written.unite(Iteration.eq_set(makeConstant(Writer.Domain, 0)));
  bool IsCarried = all_of(Reads, [&](AccessRef Read) {
    return Read.Stmt->getDepth() == 1 &&
           Read.Stmt->Order[1] < Writer.Order[1] &&
           !Read.Stmt->getReduction(Read.Index) && !Read->IsIndexSource &&
           Read.Stmt->Domain.is_subset(Defined).is_true();
  });
  return IsCarried ? std::optional(Write) : std::nullopt;
}

/// Adds a statement that copies between `Scalar` and the one element in
/// `Domain`, before or after the loop.
static void addBoundaryCopy(Model &M, Access Scalar, Array &Expanded,
                            const isl::set &Domain, bool IsAfterLoop) {
  Access Element = Scalar;
  Element.Target = &Expanded;
  Element.Subscripts = getDimensions(Domain);
  Scalar.Subscripts = {makeConstant(Domain, 0)};
  for (Access *Operand : {&Scalar, &Element})
    Operand->Relation = makeMap(Domain, Operand->Subscripts);
  Statement &Copy = IsAfterLoop ? M.addCopy(Domain, Element, Scalar)
                                : M.addCopy(Domain, Scalar, Element);
  int Index = static_cast<int>(Copy.Index);
  Copy.Order.assign(2, IsAfterLoop ? INT_MAX - Index : -Index);
  Copy.Location = M.Nest.getStartLoc();
}

static void expandScalar(Model &M, Array &Scalar, AccessRef Write) {
  const Access Original = *Write;
  Array &Expanded =
      M.addArray(Array::StorageKind::Temporary, Scalar.Name, Scalar.UnitSize);
  Expanded.IsWritten = true;
  for (AccessRef A : M.getAccessesTo(Scalar)) {
    A->Target = &Expanded;
    A->Subscripts = {
        getDimension(A.Stmt->Domain, 0).add_constant(A->IsWrite ? 1 : 0)};
    A->Relation = makeMap(A.Stmt->Domain, A->Subscripts);
  }
  erase_if(M.Dependences,
           [&](const Dependence &D) { return D.Source->Target == &Expanded; });
  isl::set Last = Write->Relation.range().lexmax();
  addBoundaryCopy(M, Original, Expanded,
                  makeUniverse(1).fix_si(isl::dim::set, 0, 0), false);
  if (!Scalar.IsDeadAfterNest)
    addBoundaryCopy(M, Original, Expanded, Last, true);
  computeDependences(M, Scalar);
  computeDependences(M, Expanded);
}

bool spillTemporaries(Model &M) {
  bool IsChanged = false;
  for (Array &A : M.Arrays)
    if (M.Nest.isInnermost() && A.ExpandedDepth && !A.DeclaredDepth)
      IsChanged |= !std::exchange(A.IsAccumulator, true);
  return IsChanged;
}

void expandCarriedScalars(Model &M) {
  if (!M.Nest.isInnermost())
    return;
  for (size_t Index = 0, Count = M.Arrays.size(); Index < Count; ++Index)
    if (Array &Scalar = M.Arrays[Index];
        Scalar.Kind == Array::StorageKind::Scalar && Scalar.InitialValue)
      if (std::optional<AccessRef> Write = findCarryingWrite(M, Scalar))
        expandScalar(M, Scalar, *Write);
}

} // namespace polylift

// Privatization by array expansion: the variable gains a dimension for each
// loop whose iterations do not share its values. That removes the false
// dependences for any schedule, and the plan later contracts the dimensions
// that its schedule does not need.
#include "Model/Dependences.h"

using namespace llvm;

namespace polylift {
namespace {

/// Returns the number of outer loops in each iteration of which `Target` is
/// written before it is read.
unsigned getPrivatizableDepth(Model &M, const Array &Target) {
  SmallVector<AccessRef, 8> Accesses = M.getAccessesTo(Target);
  if (Accesses.empty() || Target.DeclaredDepth) {
    unsigned Depth = Target.DeclaredDepth;
    for (AccessRef A : Accesses)
      Depth = std::min(Depth, getCommonDepth(*A.Stmt, *Accesses.front().Stmt));
    return Depth;
  }
  unsigned Depth = Accesses.front().Stmt->getDepth();
  for (AccessRef A : Accesses) {
    if (A->AddressingMode != Access::Addressing::Element ||
        A->Type != Accesses.front()->Type ||
        !A->Relation.is_single_valued().is_true() ||
        (A->IsWrite && !A->IsMustAccess && !Target.IsDeadAfterNest))
      return 0;
    Depth = std::min(Depth, getCommonDepth(*A.Stmt, *Accesses.front().Stmt));
  }
  for (AccessRef A : Accesses)
    while (Depth > 0 && !A->IsWrite && !isCoveredByWrites(M, A, Depth))
      --Depth;
  return Depth;
}

/// Returns true if `Target` has at most one large dimension and passes values
/// between statements. Expanding a larger array is not profitable.
bool isWorkArray(Model &M, const Array &Target) {
  SmallVector<AccessRef, 8> Accesses = M.getAccessesTo(Target);
  return all_of(Accesses,
                [](AccessRef A) {
                  return count_if(getBounds(A->Relation.range()),
                                  [](const Interval &Range) {
                                    return hasLargeExtent(Range);
                                  }) <= 1;
                }) &&
         any_of(Accesses, [&](AccessRef A) {
           return none_of(A.Stmt->Accesses, [&](const Access &Other) {
             return Other.IsWrite && Other.Target == &Target;
           });
         });
}

/// Adds a statement that copies the last value of each element from `Expanded`
/// to `Original`.
void addCopyOut(Model &M, Array &Original, Array &Expanded,
                ArrayRef<AccessRef> Accesses) {
  unsigned Depth = Expanded.ExpandedDepth;
  isl::set Written;
  for (AccessRef A : Accesses)
    if (A->IsWrite)
      Written = Written.is_null() ? A->Relation.range()
                                  : Written.unite(A->Relation.range());
  unsigned Rank = getRank(Written) - Depth;
  isl::set Last = isl::map::from_range(Written.coalesce())
                      .move_dims(isl::dim::in, 0, isl::dim::out, Depth, Rank)
                      .lexmax()
                      .reverse()
                      .wrap()
                      .flatten();
  Access From = *Accesses.front(), To = From;
  From.Subscripts = getDimensions(Last);
  To.Subscripts.assign(From.Subscripts.begin() +
                           std::min<size_t>(Depth, From.Subscripts.size()),
                       From.Subscripts.end());
  To.Target = &Original;
  for (Access *Operand : {&From, &To}) {
    Operand->IsMustAccess = true;
    Operand->Relation = makeMap(Last, Operand->Subscripts);
  }
  const Statement &FirstStatement = *Accesses.front().Stmt;
  Statement &Copy = M.addCopy(Last, From, To);
  Copy.Location = FirstStatement.Location;
  Copy.Order.assign(Copy.getDepth() + 1,
                    INT_MAX - static_cast<int>(Copy.Index));
  std::copy_n(FirstStatement.Order.begin(), Depth, Copy.Order.begin());
  std::copy_n(FirstStatement.Loops.begin(), Depth, Copy.Loops.begin());
}

void expandArray(Model &M, Array &Original, unsigned Depth) {
  SmallVector<AccessRef, 8> Accesses = M.getAccessesTo(Original);
  Array &Expanded = M.addArray(Array::StorageKind::Temporary, Original.Name,
                               Original.UnitSize);
  Expanded.ExpandedDepth = Depth;
  Expanded.DeclaredDepth = Original.DeclaredDepth;
  Expanded.IsWritten = true;
  Expanded.SpansKernels = Original.SpansKernels;
  for (AccessRef A : Accesses) {
    Affs Counters = getDimensions(A.Stmt->Domain);
    Counters.truncate(std::min<size_t>(Depth, Counters.size()));
    A->Target = &Expanded;
    for (unsigned Level = Depth; Level < A.Stmt->getDepth(); ++Level)
      Expanded.IsAccumulator |=
          hasLargeExtent(A.Stmt->Domain, getDimension(A.Stmt->Domain, Level));
    A->Relation =
        makeMap(A.Stmt->Domain, Counters).flat_range_product(A->Relation);
    A->Subscripts.insert(A->Subscripts.begin(), Counters.begin(),
                         Counters.end());
  }
  erase_if(M.Dependences,
           [&](const Dependence &D) { return D.Source->Target == &Expanded; });
  if (!Original.IsDeadAfterNest)
    addCopyOut(M, Original, Expanded, Accesses);
  computeDependences(M, Expanded);
}

} // namespace

void privatizeArrays(Model &M) {
  MapVector<Array *, unsigned> LegalDepths, ChosenDepths;
  for (Array &A : M.Arrays)
    if (A.IsWritten || A.DeclaredDepth)
      LegalDepths[&A] = getPrivatizableDepth(M, A);
  for (auto &[A, Depth] : LegalDepths)
    if (A->Kind == Array::StorageKind::Scalar || A->DeclaredDepth)
      ChosenDepths[A] = Depth;
    else if (Depth > 0 && !isWorkArray(M, *A))
      Depth = 0;

  // Expand program memory only if that removes all dependences a loop carries.
  for (const Loop *L : M.Nest.getLoopsInPreorder()) {
    unsigned Dim = L->getLoopDepth() - M.Nest.getLoopDepth();
    SmallSetVector<Array *, 4> Carriers;
    if (all_of(LegalDepths, [&](const auto &Entry) {
          return Entry.second <=
                 std::max(Dim, ChosenDepths.lookup(Entry.first));
        }))
      continue;
    for (const Dependence &D : M.Dependences)
      if (is_contained(D.Source.Stmt->Loops, L) &&
          !isEmpty(getPairsCarriedAt(D, Dim)))
        Carriers.insert(D.Source->Target);
    if (all_of(Carriers, [&](Array *A) { return LegalDepths.lookup(A) > Dim; }))
      for (Array *A : Carriers)
        ChosenDepths[A] = std::max(ChosenDepths[A], Dim + 1);
  }
  for (auto [A, Depth] : ChosenDepths)
    if (Depth > 0 && !M.getAccessesTo(*A).empty())
      expandArray(M, *A, Depth);
}

} // namespace polylift

// Chooses the storage of each temporary, and contracts expanded ones to the
// copies that the plan needs.
#include "Schedule/Storage.h"

using namespace llvm;

namespace polylift {
namespace {

constexpr int64_t MaxPrivateBytes = 4096;
/// Preserves a local variable's alignment in each of its copies.
constexpr int64_t VariableAlignment = 16;

struct TemporaryUse {
  const Kernel *InKernel;
  SmallVector<const PlanNode *, 4> Loops;
  const StatementSlice *Slice;
  const Access *UsedAccess;
};

/// Returns true if each copy of `Temporary` is used by one thread in one
/// launch.
bool isThreadPrivate(const Array &Temporary, ArrayRef<TemporaryUse> Uses) {
  // A staged serial loop keeps only the latest element of each stream.
  const Kernel &K = *Uses.front().InKernel;
  if (K.Serial && any_of(K.Serial->Streams, [&](const AccessStream &S) {
        return S.getAccess().Target == &Temporary &&
               any_of(drop_begin(S.Subscripts, Temporary.ExpandedDepth),
                      [&](const isl::pw_aff &Subscript) {
                        return involves(Subscript, K.Serial->Counter);
                      });
      }))
    return false;
  isl::map Owners;
  for (const TemporaryUse &U : Uses) {
    if (U.InKernel != Uses.front().InKernel ||
        any_of(U.InKernel->Reductions, [&](const ParallelReduction &F) {
          return F.Stmt == U.Slice->Stmt &&
                 F.Stmt->getReduction(U.UsedAccess - F.Stmt->Accesses.data()) ==
                     F.Info;
        }))
      return false;
    Affs Position = U.Slice->ThreadCoords;
    for (const PlanNode *Loop : U.Loops)
      Position.push_back(makeParameter(U.Slice->Domain, Loop->Counter));
    isl::map Owner =
        makeMap(U.Slice->Domain,
                ArrayRef<isl::pw_aff>(getDimensions(U.Slice->Domain))
                    .take_front(Temporary.ExpandedDepth))
            .reverse()
            .apply_range(makeMap(U.Slice->Domain, Position));
    for (const PlanNode *Loop : U.Loops)
      Owner = projectOutParameter(Owner, Loop->Counter);
    Owners = Owners.is_null() ? Owner : Owners.unite(Owner);
  }
  return Owners.is_single_valued().is_true();
}

Storage chooseStorage(const Array &Temporary, ArrayRef<TemporaryUse> Uses) {
  isl::set Elements = Uses.front().UsedAccess->Relation.range();
  for (const TemporaryUse &U : Uses)
    Elements = Elements.unite(U.UsedAccess->Relation.range()).coalesce();
  Storage Allocation{false, getBounds(Elements), Elements.params().coalesce()};
  if (Allocation.Bounds.empty())
    return Allocation;
  isl::set AllParameters = makeParameterUniverse();
  if (Temporary.DeclaredDepth) {
    int64_t Step = std::max<int64_t>(VariableAlignment / Temporary.UnitSize, 1);
    Interval &Units = Allocation.Bounds.back();
    Units.First = makeConstant(AllParameters, 0);
    Units.Last =
        Units.Last.scale_down(Step).floor().scale(Step).add_constant(Step - 1);
  }

  int64_t Bytes = Temporary.UnitSize;
  SmallVector<Interval, 4> Fixed(Temporary.ExpandedDepth);
  for (const Interval &Range :
       drop_begin(Allocation.Bounds, Temporary.ExpandedDepth)) {
    int64_t First = -getMaximum(Range.First.neg()).value_or(INT32_MAX);
    int64_t Last = getMaximum(Range.Last).value_or(INT32_MAX);
    Bytes = std::min(Bytes * std::min(Last - First + 1, MaxPrivateBytes + 1),
                     MaxPrivateBytes + 1);
    Fixed.push_back({makeConstant(AllParameters, First),
                     makeConstant(AllParameters, Last)});
  }
  if (Temporary.ExpandedDepth && Bytes <= MaxPrivateBytes &&
      isThreadPrivate(Temporary, Uses))
    return {true, Fixed, AllParameters};

  // Successive iterations of a sequential loop can share a copy.
  for (const PlanNode *Loop : Uses.front().Loops)
    if (Loop->Level && *Loop->Level < Temporary.ExpandedDepth &&
        all_of(
            Uses,
            [&](const TemporaryUse &U) { return is_contained(U.Loops, Loop); }))
      Allocation.Bounds[*Loop->Level] = {};
  return Allocation;
}

} // namespace

void assignStorage(Model &M, Plan &P) {
  MapVector<const Array *, SmallVector<TemporaryUse, 4>> Uses;
  forEachKernel(P.Body, [&](const Kernel &K, EnclosingLoops Loops) {
    for (const StatementSlice &Slice : K.Slices)
      for (const Access &A : Slice.Stmt->Accesses)
        if (A.Target->Kind == Array::StorageKind::Temporary)
          Uses[A.Target].push_back({&K, to_vector<4>(Loops), &Slice, &A});
    for (const ParallelReduction &F : K.Reductions) {
      // With an unordered comparison, a NaN key makes the result depend on the
      // order, and the kernel bails out.
      if (F.Info->UpdatePredicate &&
          CmpInst::isUnordered(*F.Info->UpdatePredicate))
        M.Flags |= POLYLIFT_MAY_BAIL_OUT;
    }
  });
  for (const auto &[Temporary, TemporaryUses] : Uses)
    P.Temporaries[Temporary] = chooseStorage(*Temporary, TemporaryUses);
}

} // namespace polylift

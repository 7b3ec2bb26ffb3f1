// Nearly every nest has a check that may fail, and inner regions double its
// compile time. They are compiled for a sequential loop, such as a time loop,
// since its inner nests would run as well on their own.
#include "Schedule/FallbackRegions.h"
#include "Frontend/ArithmeticIntensity.h"
#include "Model/Dependences.h"
#include "Schedule/Transforms.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace polylift {

/// A dependence through different arrays is possible only if they overlap.
static bool mayOverlap(const Value *First, const Value *Second) {
  if (!First || !Second)
    return true;
  First = getUnderlyingObject(First);
  Second = getUnderlyingObject(Second);
  return First == Second || !isIdentifiedObject(First) ||
         !isIdentifiedObject(Second);
}

/// Returns true if `Inner` writes one of the arrays and accesses the other.
static bool needsDisjoint(const Model &M, const Loop *Inner, const Array &First,
                          const Array &Second) {
  SmallPtrSet<const Array *, 2> Accessed;
  bool IsWritten = false;
  for (const Statement &S : M.Statements)
    for (const Access &A : S.Accesses)
      if (is_contained(S.Loops, Inner) &&
          is_contained({&First, &Second}, A.Target)) {
        Accessed.insert(A.Target);
        IsWritten |= A.IsWrite;
      }
  return IsWritten && Accessed.size() == 2;
}

static bool movesWithOutermostLoop(Model &M, const Array &Target) {
  return any_of(M.getAccessesTo(Target), [](AccessRef A) {
    return any_of(A->Subscripts, [](const isl::pw_aff &Subscript) {
      return involves(Subscript, 0);
    });
  });
}

/// Returns true if the nest needs two arrays to be disjoint, and one iteration
/// of an inner nest may not.
static bool hasSeparableOverlap(Model &M, bool HasLoopNode) {
  auto Arrays = make_filter_range(M.Arrays, [&](const Array &A) {
    return A.Kind == Array::StorageKind::Memory && !M.getAccessesTo(A).empty();
  });
  for (const Array &Written : Arrays)
    for (const Array &Other : Arrays) {
      if (!Written.IsWritten || &Written == &Other ||
          !mayOverlap(Written.Base, Other.Base))
        continue;
      if ((HasLoopNode && movesWithOutermostLoop(M, Written)) ||
          any_of(M.Nest, [&](const Loop *Inner) {
            return !needsDisjoint(M, Inner, Written, Other);
          }))
        return true;
    }
  return false;
}

/// Returns true if the code between the inner nests may overwrite a preload.
static bool mayOverwritePreload(const Model &M) {
  return any_of(M.Statements, [&](const Statement &S) {
    return S.getDepth() == 1 && any_of(S.Accesses, [&](const Access &A) {
             return A.IsWrite && A.Target->Kind == Array::StorageKind::Memory &&
                    any_of(make_first_range(M.Preloads), [&](LoadInst *Load) {
                      return Load->getType() == A.Type &&
                             mayOverlap(Load->getPointerOperand(),
                                        A.Target->Base);
                    });
           });
  });
}

static bool needsInnerRegions(Model &M, const Plan &P) {
  constexpr size_t MaxInstructionCount = 2000;
  if (M.Flags & POLYLIFT_ASSUMES_INDEPENDENCE)
    return true;
  if (getInstructionCount(M.Nest) > MaxInstructionCount ||
      any_of(M.Statements,
             [](const Statement &S) { return static_cast<bool>(S.Iteration); }))
    return false;
  if (!isEmpty(M.InvalidContext))
    return true;
  bool HasLoopNode =
      any_of(P.Body, [](const PlanNode &Node) { return Node.Level == 0U; });
  if (!HasLoopNode && none_of(M.Dependences, [](const Dependence &D) {
        return D.Source->Target->Kind == Array::StorageKind::Memory &&
               !isEmpty(getPairsCarriedAt(D, 0));
      }))
    return false;
  return hasSeparableOverlap(M, HasLoopNode) || mayOverwritePreload(M);
}

FallbackRegions chooseFallbackRegions(Model &M, const Plan &P) {
  if (M.Flags & POLYLIFT_THREADED)
    return FallbackRegions::None;
  if (M.Nest.isInnermost())
    return isEmpty(M.InvalidContext) ? FallbackRegions::None
                                     : FallbackRegions::SameNest;
  return needsInnerRegions(M, P) ? FallbackRegions::InnerNests
                                 : FallbackRegions::None;
}

bool snapshotOverlappingRanges(Model &M) {
  size_t StatementCount = M.Statements.size();
  if (assumeDisjointRanges(M, /*KeepsAntiDependences=*/true))
    insertSnapshots(M);
  return M.Statements.size() > StatementCount;
}

} // namespace polylift

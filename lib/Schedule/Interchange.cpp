// Loop interchange. Moving the innermost loop of a factorisation outermost
// makes it right-looking: each iteration then updates all remaining elements in
// parallel.
#include "Schedule/ThreadMapping.h"
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

constexpr unsigned MaxTrials = 200;

static bool isNonDecreasing(const DependenceEdge &E,
                            ArrayRef<isl::pw_aff> Time) {
  if (Time[E.From].is_null() || Time[E.To].is_null())
    return true;
  isl::set Distances = E.Pairs.apply_domain(isl::map::from_pw_aff(Time[E.From]))
                           .apply_range(isl::map::from_pw_aff(Time[E.To]))
                           .deltas();
  return Distances
      .is_subset(getDimension(Distances, 0).ge_set(makeConstant(Distances, 0)))
      .is_true();
}

/// Assigns a loop counter as `Time` to each slice in `Remaining` by
/// backtracking, innermost loop first.
static bool assignTimes(const DependenceGraph &G, ArrayRef<unsigned> Remaining,
                        Affs &Time, bool IsFirst, unsigned &Trials) {
  if (Remaining.empty())
    return true;
  unsigned Index = Remaining.front();
  const StatementSlice &P = G.Slices[Index];
  SmallVector<unsigned, 2> Levels = getSerialLevels({P.Stmt, P.Domain});
  // Skip the deepest slice's outermost loop, which gives the original order.
  for (size_t Choice = Levels.size(); Choice-- > (IsFirst ? 1 : 0);) {
    Time[Index] = P.Stmt->Coordinates[Levels[Choice]];
    if (++Trials <= MaxTrials &&
        all_of(G.Edges,
               [&](const DependenceEdge &E) {
                 return (E.From != Index && E.To != Index) ||
                        isNonDecreasing(E, Time);
               }) &&
        assignTimes(G, Remaining.drop_front(), Time, false, Trials))
      return true;
  }
  Time[Index] = {};
  return false;
}

Affs findInterchange(const DependenceGraph &G) {
  SliceGroup DeepestFirst = to_vector<4>(seq<unsigned>(G.Slices.size()));
  stable_sort(DeepestFirst, [&](unsigned A, unsigned B) {
    return G.Slices[A].Stmt->getDepth() > G.Slices[B].Stmt->getDepth();
  });
  Affs Time(G.Slices.size());
  unsigned Trials = 0;
  return assignTimes(G, DeepestFirst, Time, true, Trials) ? Time : Affs();
}

} // namespace polylift

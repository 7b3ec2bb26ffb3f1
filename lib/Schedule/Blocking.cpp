// Blocks a factorisation. Each iteration updates every remaining element, but
// the next iterations read few of them. Updates whose result is not read within
// a block of iterations are delayed to its end, where they form a contraction
// (the trailing update). The other instances form the panel. Each element still
// receives its updates in program order.
#include "Model/Reductions/Reductions.h"
#include "Schedule/ThreadMapping.h"
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

/// Returns true if `E` only orders successive updates of one element.
static bool isAccumulation(const DependenceEdge &E) {
  if (E.From != E.To)
    return false;
  return any_of(findUpdates(*E.Cause->Source.Stmt), [&](const Update &U) {
    auto IsUpdateAccess = [&](AccessRef A) {
      return A.Index == U.Accesses.Read || A.Index == U.Accesses.Write;
    };
    return IsUpdateAccess(E.Cause->Source) && IsUpdateAccess(E.Cause->Sink);
  });
}

std::optional<BlockedUpdate> delayUpdates(const DependenceGraph &G,
                                          ArrayRef<isl::pw_aff> Time,
                                          const isl::id &Start) {
  SmallVector<bool, 4> Accumulates(G.Slices.size());
  for (const DependenceEdge &E : G.Edges)
    Accumulates[E.From] |= isAccumulation(E);
  if (!is_contained(Accumulates, true))
    return std::nullopt;

  SmallVector<isl::set, 4> InBlock, Panel;
  for (auto [P, SliceTime, IsAccumulation] : zip(G.Slices, Time, Accumulates)) {
    isl::pw_aff First = makeParameter(P.Domain, Start);
    InBlock.push_back(
        P.Domain.intersect(SliceTime.ge_set(First))
            .intersect(SliceTime.lt_set(First.add_constant(PanelWidth))));
    Panel.push_back(IsAccumulation ? isl::set::empty(P.Domain.space())
                                   : InBlock.back());
  }
  auto KeepNeeded = [&](bool Chains) {
    for (const DependenceEdge &E : G.Edges)
      if (Accumulates[E.From] && isAccumulation(E) == Chains)
        Panel[E.From] = Panel[E.From]
                            .unite(E.Pairs
                                       .intersect_range(Chains ? Panel[E.To]
                                                               : InBlock[E.To])
                                       .domain()
                                       .intersect(InBlock[E.From]))
                            .coalesce();
  };
  KeepNeeded(false);
  KeepNeeded(true);
  // Delay only full-dimensional pieces of an update, not its faces or corners.
  for (auto [P, SliceTime, All, Kept] : zip(G.Slices, Time, InBlock, Panel)) {
    size_t LoopCount = getSerialLevels({P.Stmt, All}).size();
    isl::set Delayed = isl::set::empty(All.space());
    for (const isl::basic_set &Piece :
         getBasicSets(All.subtract(Kept).coalesce()))
      if (getSerialLevels({P.Stmt, Piece}).size() == LoopCount &&
          hasLargeExtent(Piece, SliceTime))
        Delayed = Delayed.unite(Piece);
    Kept = All.subtract(Delayed).coalesce();
  }
  KeepNeeded(true);

  BlockedUpdate Result;
  Result.TrailingUpdate =
      G.splitSlices([&](unsigned P) -> SmallVector<isl::set, 2> {
        return {InBlock[P].subtract(Panel[P])};
      });
  if (Result.TrailingUpdate.Slices.empty())
    return std::nullopt;
  // Split the panel into convex pieces: the bounding box of an L shape would be
  // mostly empty.
  Result.Panel = G.splitSlices([&](unsigned P) {
    return to_vector_of<isl::set, 2>(
        getBasicSets(isl::manage(isl_set_make_disjoint(Panel[P].copy()))));
  });
  if (Result.Panel.Slices.empty())
    return std::nullopt;
  return Result;
}

} // namespace polylift

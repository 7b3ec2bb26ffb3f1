#ifndef POLYLIFT_SCHEDULE_DEPENDENCEGRAPH_H
#define POLYLIFT_SCHEDULE_DEPENDENCEGRAPH_H

#include "Schedule/Plan.h"

namespace polylift {

struct DependenceEdge {
  unsigned From, To;
  isl::map Pairs;
  const Dependence *Cause;
};

using SliceGroup = llvm::SmallVector<unsigned, 4>;

/// The slices that are still to be scheduled, and the dependences between them
/// that no enclosing loop or earlier node satisfies.
struct DependenceGraph {
  DependenceGraph() = default;
  explicit DependenceGraph(Model &M);

  /// Returns the subgraph of the slices at `Indices`, renumbered from zero.
  DependenceGraph getSubgraph(llvm::ArrayRef<unsigned> Indices) const;
  /// Returns the graph with slice N replaced by the sets `GetPieces(N)`.
  DependenceGraph splitSlices(
      llvm::function_ref<llvm::SmallVector<isl::set, 2>(unsigned)> GetPieces)
      const;
  /// Returns the graph of the iteration in which each slice's `Time` equals the
  /// parameter `Counter`.
  DependenceGraph restrictToIteration(llvm::ArrayRef<isl::pw_aff> Time,
                                      const isl::id &Counter) const;

  /// Returns the strongly connected components in topological order, with ties
  /// broken by program order. An edge for which `MustStayFused` is true counts
  /// in both directions.
  llvm::SmallVector<SliceGroup, 4> getComponents(
      llvm::function_ref<bool(const DependenceEdge &)> MustStayFused) const;

  llvm::SmallVector<StatementSlice, 4> Slices;
  std::vector<DependenceEdge> Edges;
};

} // namespace polylift

#endif

#include "Schedule/Kernels.h"
#include "Schedule/Strategy.h"
#include "Schedule/ThreadMapping.h"

using namespace llvm;

namespace polylift {

/// Returns a penalty for making `Dim` the fastest-varying thread dimension: the
/// weighted number of array dimensions that adjacent threads stride over.
static unsigned getStridePenalty(const Kernel &K, unsigned Dim) {
  constexpr unsigned LoopWeight = 16;
  unsigned Penalty = 0;
  for (const StatementSlice &P : K.Slices) {
    // Map each instance to that of the next thread in the same iteration.
    Affs Position = P.ThreadCoords;
    SmallVector<unsigned, 2> Levels = getSerialLevels(P);
    for (unsigned Level : Levels)
      Position.push_back(P.Stmt->Coordinates[Level]);
    Affs Next = Position;
    Next[Dim] = Next[Dim].add_constant(1);
    isl::map Neighbour =
        makeMap(P.Domain, Next)
            .apply_range(makeMap(P.Domain, Position).reverse());
    for (const Access &A : P.Stmt->Accesses) {
      unsigned Rank = toUnsigned(A.Relation.range_tuple_dim());
      Affs Subscripts = A.Subscripts;
      // Arrays of row pointers have no strides, but their last subscript is
      // still the contiguous one.
      if (A.AddressingMode != Access::Addressing::Element &&
          A.Relation.is_single_valued().is_true())
        for (unsigned D = 0; D < Rank; ++D)
          Subscripts.push_back(
              A.Relation.as_pw_multi_aff().at(static_cast<int>(D)));
      const auto *Varying = find_if(Subscripts, [&](const isl::pw_aff &S) {
        return !preservesValues({0, 0, Neighbour, nullptr}, {S}, {S});
      });
      unsigned StridedDims = Subscripts.end() - Varying;
      if (StridedDims > 1 && A.Target->Kind == Array::StorageKind::Memory)
        Penalty += (StridedDims - 1) * (Levels.empty() ? 1 : LoopWeight) *
                   (A.IsWrite ? 2 : 1);
    }
  }
  return Penalty;
}

PlanNode makeKernelNode(const DependenceGraph &G, bool RunsInLevels) {
  PlanNode Node;
  Kernel &K = Node.Launch.emplace();
  K.Slices.assign(G.Slices);
  K.Reductions =
      findParallelReductions(G).value_or(SmallVector<ParallelReduction, 1>());
  for (unsigned Dim = 0; Dim < K.getRank(); ++Dim)
    K.Counters.push_back(makeId("thread." + Twine(Dim)));
  for (const StatementSlice &P : K.Slices)
    K.SerialDepth =
        std::max<unsigned>(K.SerialDepth, getLongSerialLevels(P).size());
  for (const DependenceEdge &E : G.Edges)
    if (E.Cause->Source->IsWrite && !E.Cause->Sink->IsWrite)
      K.DependentReads.push_back(E.Cause->Sink);

  // Stamps need each thread to run its iterations in program order.
  if (K.getRank() > 1 && !K.getIterationStatement()) {
    SmallVector<unsigned, 4> Penalty;
    for (unsigned Dim = 0; Dim < K.getRank(); ++Dim)
      Penalty.push_back(getStridePenalty(K, Dim));
    K.moveDimToEnd(Penalty.rend() - 1 - min_element(reverse(Penalty)));
  }
  bool HasSerialLoops =
      K.SerialDepth > 0 && K.getRank() > 0 && K.Reductions.empty();
  Node.Strategies = selectKernelStrategies(
      K,
      {G, HasSerialLoops ? findSerialLoop(K, G) : std::nullopt, RunsInLevels});

  K.Threads = isl::set::empty(makeUniverse(K.getRank()).space());
  for (const StatementSlice &P : K.Slices)
    K.Threads =
        K.Threads.unite(makeMap(P.Domain, P.ThreadCoords).range()).coalesce();
  K.Box = getBounds(K.Threads);
  K.Context = K.Threads.params().coalesce();
  if (all_of(
          K.Slices,
          [](const StatementSlice &P) { return getSerialLevels(P).empty(); }) &&
      all_of(G.Edges, [](const DependenceEdge &E) {
        return E.From <= E.To || E.Cause->IsReduction;
      }))
    for (const StatementSlice &P : K.Slices)
      K.StraightLine.emplace_back(
          P.Stmt, bindToParameters(P.Domain, P.ThreadCoords, K.Counters));
  return Node;
}

} // namespace polylift

#include "Schedule/DependenceGraph.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SCCIterator.h"

using namespace llvm;

namespace {
/// A slice in the adjacency-list form that scc_iterator needs.
struct SliceNode {
  SmallVector<const SliceNode *, 4> Successors;
};
} // namespace

template <> struct llvm::GraphTraits<const SliceNode *> {
  using NodeRef = const SliceNode *;
  using ChildIteratorType = const NodeRef *;
  static NodeRef getEntryNode(NodeRef Root) { return Root; }
  static ChildIteratorType child_begin(NodeRef N) {
    return N->Successors.begin();
  }
  static ChildIteratorType child_end(NodeRef N) { return N->Successors.end(); }
};

namespace polylift {

DependenceGraph::DependenceGraph(Model &M) {
  for (Statement &S : M.Statements)
    Slices.push_back({&S, S.Domain});
  for (const Dependence &D : M.Dependences)
    Edges.push_back({D.Source.Stmt->Index, D.Sink.Stmt->Index, D.Pairs, &D});
}

DependenceGraph DependenceGraph::getSubgraph(ArrayRef<unsigned> Indices) const {
  DependenceGraph Result;
  SmallDenseMap<unsigned, unsigned> NewIndices;
  for (unsigned Old : Indices) {
    NewIndices[Old] = Result.Slices.size();
    Result.Slices.push_back(Slices[Old]);
  }
  for (const DependenceEdge &E : Edges)
    if (NewIndices.contains(E.From) && NewIndices.contains(E.To))
      Result.Edges.push_back(
          {NewIndices[E.From], NewIndices[E.To], E.Pairs, E.Cause});
  return Result;
}

DependenceGraph DependenceGraph::splitSlices(
    function_ref<SmallVector<isl::set, 2>(unsigned)> GetPieces) const {
  DependenceGraph Result;
  SmallVector<SliceGroup, 4> Pieces(Slices.size());
  for (auto [Old, P] : enumerate(Slices))
    for (const isl::set &Piece : GetPieces(Old))
      if (Piece.is_empty().is_false()) {
        Pieces[Old].push_back(Result.Slices.size());
        Result.Slices.push_back({P.Stmt, Piece.coalesce()});
      }
  for (const DependenceEdge &E : Edges)
    for (unsigned From : Pieces[E.From]) {
      isl::map Outgoing = E.Pairs.intersect_domain(Result.Slices[From].Domain);
      for (unsigned To : Pieces[E.To]) {
        isl::map Pairs = Outgoing.intersect_range(Result.Slices[To].Domain);
        if (Pairs.is_empty().is_false())
          Result.Edges.push_back({From, To, Pairs.coalesce(), E.Cause});
      }
    }
  return Result;
}

DependenceGraph
DependenceGraph::restrictToIteration(ArrayRef<isl::pw_aff> Time,
                                     const isl::id &Counter) const {
  return splitSlices([&](unsigned P) -> SmallVector<isl::set, 2> {
    return {bindToParameters(Slices[P].Domain, {Time[P]}, {Counter})};
  });
}

SmallVector<SliceGroup, 4> DependenceGraph::getComponents(
    function_ref<bool(const DependenceEdge &)> MustStayFused) const {
  std::vector<SliceNode> Nodes(Slices.size());
  for (const DependenceEdge &E : Edges) {
    Nodes[E.From].Successors.push_back(&Nodes[E.To]);
    if (MustStayFused(E))
      Nodes[E.To].Successors.push_back(&Nodes[E.From]);
  }
  const SliceNode Root{
      to_vector_of<const SliceNode *, 4>(make_pointer_range(Nodes))};

  SmallVector<SliceGroup, 4> Pending;
  for (auto It = scc_begin(&Root); It->front() != &Root; ++It) {
    SliceGroup &Members = Pending.emplace_back();
    for (const SliceNode *Node : *It)
      Members.push_back(Node - Nodes.data());
    sort(Members);
  }
  sort(Pending);

  // scc_iterator's order is not program order. Repeatedly take the first
  // component whose predecessors have all been taken.
  SmallVector<SliceGroup, 4> Components;
  BitVector IsTaken(Slices.size());
  while (!Pending.empty()) {
    auto *Ready = find_if(Pending, [&](const SliceGroup &Members) {
      return none_of(Edges, [&](const DependenceEdge &E) {
        return !IsTaken[E.From] && is_contained(Members, E.To) &&
               !is_contained(Members, E.From);
      });
    });
    for (unsigned Index : *Ready)
      IsTaken.set(Index);
    Components.push_back(std::move(*Ready));
    Pending.erase(Ready);
  }
  return Components;
}

} // namespace polylift

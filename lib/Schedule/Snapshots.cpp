// Removes anti-dependences. `a[i] = a[i+1]` is sequential only because it
// overwrites its input; reading from a snapshot of the input makes it parallel.
#include "Model/Dependences.h"
#include "Schedule/ThreadMapping.h"
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

static void readFromCopy(Model &M, ArrayRef<AccessRef> Reads) {
  Array &Original = *Reads.front()->Target;
  Array &Copy = M.addArray(Array::StorageKind::Temporary,
                           Original.Name + ".old", Original.UnitSize);
  isl::set Elements = Reads.front()->Relation.range();
  for (AccessRef Read : Reads)
    Elements = Elements.unite(Read->Relation.range()).coalesce();
  Access From = *Reads.front();
  From.Subscripts = getDimensions(Elements);
  From.Relation = Elements.identity();
  Access To = From;
  To.Target = &Copy;
  for (AccessRef Read : Reads)
    Read->Target = &Copy;
  Statement &S = M.addCopy(Elements, From, To);
  S.Order.assign(S.getDepth() + 1, -static_cast<int>(S.Index));
  S.Location = Reads.front().Stmt->Location;
  computeDependences(M, Original);
  computeDependences(M, Copy);
}

void insertSnapshots(Model &M) {
  auto CanUseSnapshot = [&](AccessRef A) {
    return !A->IsWrite && A->IsMustAccess && !A->IsIndexSource &&
           A->AddressingMode == Access::Addressing::Element &&
           A->Relation.is_single_valued().is_true() && readsOnlyInput(M, A);
  };
  MapVector<const Array *, SmallVector<AccessRef, 4>> ReadsByArray;
  DependenceGraph Whole(M);
  for (const SliceGroup &Cycle :
       Whole.getComponents([](const DependenceEdge &) { return false; })) {
    DependenceGraph Before = Whole.getSubgraph(Cycle), After = Before;
    erase_if(After.Edges, [&](const DependenceEdge &E) {
      return CanUseSnapshot(E.Cause->Source);
    });
    if (After.Edges.size() == Before.Edges.size())
      continue;
    unsigned OriginalRank = mapThreads(Before, false);
    if (any_of(
            After.getComponents([](const DependenceEdge &) { return false; }),
            [&](const SliceGroup &Component) {
              DependenceGraph Subgraph = After.getSubgraph(Component);
              return mapThreads(Subgraph, false) <= OriginalRank;
            }))
      continue;
    for (const DependenceEdge &E : Before.Edges) {
      AccessRef Read = E.Cause->Source;
      if (!CanUseSnapshot(Read))
        continue;
      SmallVector<AccessRef, 4> &Reads = ReadsByArray[Read->Target];
      if (!is_contained(Reads, Read) &&
          (Reads.empty() || Reads.front()->Type == Read->Type))
        Reads.push_back(Read);
    }
  }
  for (auto &[Target, Reads] : ReadsByArray)
    readFromCopy(M, Reads);
}

} // namespace polylift

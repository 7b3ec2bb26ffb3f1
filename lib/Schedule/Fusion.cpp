#include "Schedule/Kernels.h"
#include "Schedule/ThreadMapping.h"
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

/// The most boundary threads per dimension that may be idle in one half of a
/// fused kernel.
constexpr int64_t MaxIdleMargin = 4;
constexpr size_t MaxFusedParts = 48;

static isl::set getThreadSet(ArrayRef<StatementSlice> Slices) {
  isl::set Threads = makeMap(Slices[0].Domain, Slices[0].ThreadCoords).range();
  for (const StatementSlice &P : Slices.drop_front())
    Threads = Threads.unite(makeMap(P.Domain, P.ThreadCoords).range());
  return Threads.coalesce();
}

/// Returns true if the bounding box of `Inner` exceeds that of `Outer` by at
/// most `MaxIdleMargin`.
static bool staysWithin(const isl::set &Inner, const isl::set &Outer) {
  return all_of(zip(getBounds(Inner), getBounds(Outer)), [](const auto &Pair) {
    const auto &[InnerRange, OuterRange] = Pair;
    return getMaximum(InnerRange.Last.sub(OuterRange.Last))
                   .value_or(INT64_MAX) <= MaxIdleMargin &&
           getMaximum(OuterRange.First.sub(InnerRange.First))
                   .value_or(INT64_MAX) <= MaxIdleMargin;
  });
}

static bool shareData(ArrayRef<StatementSlice> Earlier,
                      ArrayRef<StatementSlice> Later) {
  for (const StatementSlice &A : Earlier)
    for (const StatementSlice &B : Later)
      if (A.Stmt->Loops == B.Stmt->Loops ||
          any_of(A.Stmt->Accesses, [&](const Access &First) {
            return any_of(B.Stmt->Accesses, [&](const Access &Second) {
              return First.Target == Second.Target;
            });
          }))
        return true;
  return false;
}

/// Kernel strategies optimise one serial loop, so fusion must not add a second.
static bool haveOneLongLoop(ArrayRef<StatementSlice> Earlier,
                            ArrayRef<StatementSlice> Later) {
  auto GetLongLoops = [](ArrayRef<StatementSlice> Slices) {
    SmallSetVector<const Loop *, 2> Loops;
    for (const StatementSlice &P : Slices)
      for (unsigned Level : getLongSerialLevels(P))
        Loops.insert(P.Stmt->Loops[Level]);
    return Loops;
  };
  auto First = GetLongLoops(Earlier), Second = GetLongLoops(Later);
  return First.empty() || Second.empty() || First == Second;
}

bool tryFuse(DependenceGraph &G, const SliceGroup &Earlier,
             const SliceGroup &Later) {
  SliceGroup Members = Earlier;
  append_range(Members, Later);
  DependenceGraph Combined = G.getSubgraph(Members);
  MutableArrayRef<StatementSlice> Old =
      MutableArrayRef(Combined.Slices).take_front(Earlier.size());
  MutableArrayRef<StatementSlice> New =
      MutableArrayRef(Combined.Slices).take_back(Later.size());
  size_t Rank = Old.front().ThreadCoords.size(),
         LaterRank = New.front().ThreadCoords.size();
  bool PassesTemporary = any_of(Combined.Edges, [&](const DependenceEdge &E) {
    return E.From < Old.size() && E.To >= Old.size() &&
           E.Cause->Source->Target->Kind == Array::StorageKind::Temporary;
  });
  if (Members.size() > MaxFusedParts || LaterRank > Rank ||
      (LaterRank < Rank && !PassesTemporary) ||
      (Rank && !shareData(Old, New)) || !haveOneLongLoop(Old, New))
    return false;

  SmallVector<Affs, 4> Mapping(New.size());
  for (unsigned Dim = 0; Dim < Rank; ++Dim) {
    Affs Values(Members.size());
    for (auto [P, Value] : zip(Old, Values))
      Value = P.ThreadCoords[Dim];
    if (!propagateAlongEdges(Combined, Values, true))
      return false;
    MutableArrayRef<isl::pw_aff> Found =
        MutableArrayRef(Values).take_back(New.size());
    if (any_of(Found, [](const isl::pw_aff &V) { return V.is_null(); })) {
      if (LaterRank < Rank)
        return false;
      for (auto [P, Value] : zip(New, Found))
        Value = P.ThreadCoords[Dim];
      if (!propagateAlongEdges(Combined, Values, true))
        return false;
    }
    for (auto [Thread, Value] : zip(Mapping, Found))
      Thread.push_back(Value);
  }
  for (auto [P, Thread] : zip(New, Mapping)) {
    if (!determines(P.Domain, Thread, P.ThreadCoords))
      return false;
    P.ThreadCoords = Thread;
  }

  isl::set EarlierThreads = getThreadSet(Old), LaterThreads = getThreadSet(New);
  if (!staysWithin(LaterThreads, EarlierThreads) ||
      (!PassesTemporary && !staysWithin(EarlierThreads, LaterThreads)))
    return false;
  // A parallel reduction over both threads and serial loops needs a separate
  // kernel.
  std::optional<SmallVector<ParallelReduction, 1>> Reductions =
      findParallelReductions(Combined);
  if (!Reductions || (!Reductions->empty() &&
                      any_of(Combined.Slices, [](const StatementSlice &P) {
                        return !getLongSerialLevels(P).empty() &&
                               P.ThreadCoords.size() > 1;
                      })))
    return false;
  for (auto [Index, P] : zip(Later, New))
    G.Slices[Index].ThreadCoords = P.ThreadCoords;
  return true;
}

} // namespace polylift

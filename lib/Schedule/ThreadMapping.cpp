#include "Schedule/ThreadMapping.h"

using namespace llvm;

namespace polylift {

static isl::map getValueMap(const isl::space &Space,
                            ArrayRef<isl::pw_aff> Values) {
  return makeMap(isl::set::universe(Space), Values);
}

bool preservesValues(const DependenceEdge &E, ArrayRef<isl::pw_aff> AtSource,
                     ArrayRef<isl::pw_aff> AtSink) {
  isl::space Space = E.Pairs.space();
  return E.Pairs
      .is_subset(getValueMap(Space.domain(), AtSource)
                     .apply_range(getValueMap(Space.range(), AtSink).reverse()))
      .is_true();
}

/// Returns an affine function on `P` that contains the relation `Required`, or
/// null.
static isl::pw_aff fitAffineFunction(const isl::map &Required,
                                     const StatementSlice &P) {
  // If the edges cover only a face of the domain, several functions fit. Prefer
  // one of the statement's coordinates.
  for (const isl::pw_aff &Coordinate : reverse(P.Stmt->Coordinates))
    if (Required.is_subset(isl::map::from_pw_aff(Coordinate)).is_true() &&
        !determines(Required.domain(), {}, {Coordinate}))
      return Coordinate;
  isl::map Hull = Required.affine_hull();
  if (!Hull.is_single_valued().is_true())
    return {};
  isl::pw_aff Found = Hull.as_pw_multi_aff().at(0).gist(Hull.domain());
  return Found.isa_aff().is_true() && !Found.floor().involves_locals().is_true()
             ? Found
             : isl::pw_aff();
}

bool propagateAlongEdges(const DependenceGraph &G,
                         MutableArrayRef<isl::pw_aff> Values,
                         bool IgnoreReductions) {
  auto Constraints = make_filter_range(G.Edges, [&](const DependenceEdge &E) {
    return !(IgnoreReductions && E.Cause->IsReduction);
  });
  auto IsSatisfied = [&](const DependenceEdge &E) {
    return Values[E.From].is_null() || Values[E.To].is_null() ||
           preservesValues(E, {Values[E.From]}, {Values[E.To]});
  };
  if (!all_of(Constraints, IsSatisfied))
    return false;
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (unsigned P = 0; P < Values.size(); ++P) {
      if (!Values[P].is_null())
        continue;
      isl::map Required;
      for (const DependenceEdge &E : Constraints) {
        unsigned Other = E.From == P ? E.To : E.From;
        if ((E.From != P && E.To != P) || Values[Other].is_null())
          continue;
        isl::map Implied =
            (E.From == P ? E.Pairs : E.Pairs.reverse())
                .apply_range(isl::map::from_pw_aff(Values[Other]));
        Required = Required.is_null() ? Implied : Required.unite(Implied);
      }
      if (Required.is_null())
        continue;
      Values[P] = fitAffineFunction(Required, G.Slices[P]);
      if (Values[P].is_null() ||
          !all_of(Constraints, [&](const DependenceEdge &E) {
            return (E.From != P && E.To != P) || IsSatisfied(E);
          }))
        return false;
      Changed = true;
    }
  }
  return true;
}

SmallVector<unsigned, 2> getSerialLevels(const StatementSlice &P) {
  SmallVector<unsigned, 2> Levels;
  Affs Known = P.ThreadCoords;
  for (auto [Level, Coordinate] : enumerate(P.Stmt->Coordinates))
    if (!determines(P.Domain, Known, {Coordinate})) {
      Levels.push_back(Level);
      Known.push_back(Coordinate);
    }
  return Levels;
}

SmallVector<unsigned, 2> getLongSerialLevels(const StatementSlice &P) {
  SmallVector<unsigned, 2> Levels = getSerialLevels(P);
  erase_if(Levels, [&](unsigned Level) {
    return !hasLargeExtent(P.Domain, getDimension(P.Domain, Level));
  });
  return Levels;
}

unsigned mapThreads(DependenceGraph &G, bool IgnoreReductions) {
  SmallVector<size_t, 4> LoopCounts;
  for (StatementSlice &P : G.Slices) {
    P.ThreadCoords.clear();
    LoopCounts.push_back(G.Slices.size() > 1 ? getSerialLevels(P).size() : 0);
  }
  size_t LeaderIndex = max_element(LoopCounts) - LoopCounts.begin();
  const StatementSlice &Leader = G.Slices[LeaderIndex];
  for (const isl::pw_aff &Coordinate : Leader.Stmt->Coordinates) {
    if (determines(Leader.Domain, Leader.ThreadCoords, {Coordinate}))
      continue;
    Affs Values(G.Slices.size());
    Values[LeaderIndex] = Coordinate;
    if (!propagateAlongEdges(G, Values, IgnoreReductions))
      continue;
    // Slices still without a value depend on the leader only through
    // reductions.
    for (auto [P, Value] : zip(G.Slices, Values))
      if (Value.is_null() && P.Stmt->Loops == Leader.Stmt->Loops)
        Value = Coordinate;
    if (any_of(Values, [](const isl::pw_aff &V) { return V.is_null(); }) ||
        (IgnoreReductions && !propagateAlongEdges(G, Values, IgnoreReductions)))
      continue;
    for (auto [P, Value] : zip(G.Slices, Values))
      P.ThreadCoords.push_back(Value);
  }
  // Drop dimensions that an inner one determines, such as the tile index of a
  // manually tiled loop.
  for (size_t Dim = Leader.ThreadCoords.size(); Dim-- > 0;)
    if (Dim + 1 < Leader.ThreadCoords.size() &&
        all_of(G.Slices, [&](const StatementSlice &P) {
          return any_of(drop_begin(P.ThreadCoords, Dim + 1),
                        [&](const isl::pw_aff &Inner) {
                          return determines(P.Domain, {Inner},
                                            {P.ThreadCoords[Dim]});
                        });
        }))
      for (StatementSlice &P : G.Slices)
        P.ThreadCoords.erase(P.ThreadCoords.begin() + Dim);
  return Leader.ThreadCoords.size();
}

} // namespace polylift

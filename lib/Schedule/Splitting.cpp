// Index-set splitting. In one iteration of an elimination or a transitive
// closure, every instance reads the pivot row and column, which the iteration
// also writes. Those dependences only order the pieces on either side of the
// pivot, and each piece is parallel.
#include "Schedule/ThreadMapping.h"
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

constexpr size_t MaxPivots = 2;

std::optional<DependenceGraph> splitAtPivots(const DependenceGraph &G) {
  if (G.Slices.size() != 1)
    return std::nullopt;
  const StatementSlice Whole{G.Slices.front().Stmt, G.Slices.front().Domain};
  SmallVector<unsigned, 2> Levels = getSerialLevels(Whole);
  SmallVector<isl::set, 2> Pieces = {Whole.Domain};
  Affs Cuts;
  for (const DependenceEdge &E : G.Edges) {
    isl::set Writers =
        E.Cause->Source->IsWrite ? E.Pairs.domain() : E.Pairs.range();
    const unsigned *Level = find_if(Levels, [&](unsigned L) {
      return determines(Writers, {}, {Whole.Stmt->Coordinates[L]});
    });
    if (Level == Levels.end())
      return std::nullopt;
    const isl::pw_aff &Coordinate = Whole.Stmt->Coordinates[*Level];
    isl::pw_aff Pivot =
        solveForParameters(Writers, {Coordinate}).front().floor();
    isl::pw_aff Cut = Coordinate.sub(Pivot.insert_domain(Whole.Domain.space()));
    if (!Cut.isa_aff().is_true())
      return std::nullopt;
    if (any_of(Cuts, [&](const isl::pw_aff &Old) {
          return Old.is_equal(Cut).is_true();
        }))
      continue;
    Cuts.push_back(Cut);
    if (Cuts.size() > MaxPivots)
      return std::nullopt;
    isl::pw_aff Zero = makeConstant(Whole.Domain, 0);
    for (const isl::set &Piece : std::exchange(Pieces, {}))
      for (const isl::set &Side :
           {Cut.lt_set(Zero), Cut.eq_set(Zero), Cut.gt_set(Zero)})
        Pieces.push_back(Piece.intersect(Side));
  }
  return G.splitSlices([&](unsigned) { return Pieces; });
}

std::optional<DependenceGraph> splitAtThreshold(const DependenceGraph &G) {
  isl::map Carried;
  for (const DependenceEdge &E : G.Edges) {
    isl::map Pairs = E.Pairs.order_lt(isl::dim::in, 0, isl::dim::out, 0);
    Carried = Carried.is_null() ? Pairs : Carried.unite(Pairs);
  }
  if (Carried.is_null() || isEmpty(Carried))
    return std::nullopt;
  isl::set Sinks = Carried.range().coalesce();
  isl::set Later =
      Sinks.lexmin().apply(isl::map::lex_le(Sinks.space())).coalesce();
  if (!isEmpty(Carried.domain().intersect(Later)))
    return std::nullopt;
  return G.splitSlices([&](unsigned Index) -> SmallVector<isl::set, 2> {
    const isl::set &Domain = G.Slices[Index].Domain;
    return {Domain.subtract(Later), Domain.intersect(Later)};
  });
}

} // namespace polylift

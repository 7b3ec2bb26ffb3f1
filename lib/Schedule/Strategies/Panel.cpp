// The iterations of a factorisation's panel are too short to amortise a grid
// barrier. The panel's diagonal block fits one thread block, and once it is
// complete, the rows and columns beside it are independent of each other.
//
// A block therefore runs one square tile through all iterations. Each thread
// keeps its position, so little but the statements remains inside the loop.
#include "CodeGen/Kernel/KernelMapping.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

/// A partition of the threads of a loop's kernels into independent tiles.
struct PanelTiling {
  /// For each kernel and thread dimension, its minimum over all iterations.
  /// Null for the tiled dimension.
  SmallVector<Affs, 4> Origins;
  /// The values of the tiled dimension. Null if there is only one tile.
  isl::set TiledRange;
};

bool fitsPanel(const Interval &Range) {
  return getMaximum(Range.getExtent()).value_or(INT64_MAX) <= PanelWidth;
}

/// Returns the instances of `P` whose coordinates are all below the end of the
/// block that begins at `Start`.
std::optional<isl::set> getDiagonalBlock(const StatementSlice &P,
                                         const isl::id &Start,
                                         const isl::pw_aff &Time) {
  const auto *Pivot =
      find_if(P.Stmt->Coordinates, [&](const isl::pw_aff &Coordinate) {
        return determines(P.Stmt->Domain, {}, {Coordinate.sub(Time)});
      });
  if (Pivot == P.Stmt->Coordinates.end())
    return std::nullopt;
  isl::pw_aff End = makeParameter(P.Domain, Start)
                        .add(Pivot->sub(Time))
                        .add_constant(PanelWidth);
  isl::set Diagonal = P.Domain;
  for (const isl::pw_aff &Coordinate : P.Stmt->Coordinates)
    Diagonal = Diagonal.intersect(Coordinate.lt_set(End));
  return Diagonal;
}

/// Returns the diagonal block of `Panel`, then its off-diagonal components.
/// Empty if the diagonal block depends on them.
SmallVector<DependenceGraph, 3>
splitPanel(const DependenceGraph &Panel, const isl::id &Start,
           function_ref<isl::pw_aff(const StatementSlice &)> Time) {
  SmallVector<isl::set, 4> Diagonal;
  for (const StatementSlice &P : Panel.Slices)
    if (std::optional<isl::set> Block = getDiagonalBlock(P, Start, Time(P)))
      Diagonal.push_back(*Block);
  if (Diagonal.size() != Panel.Slices.size() ||
      any_of(Panel.Edges, [&](const DependenceEdge &E) {
        return !E.Pairs.intersect_range(Diagonal[E.To])
                    .domain()
                    .is_subset(Diagonal[E.From])
                    .is_true();
      }))
    return {};

  SmallVector<DependenceGraph, 3> Pieces = {Panel.splitSlices(
      [&](unsigned P) -> SmallVector<isl::set, 2> { return {Diagonal[P]}; })};
  DependenceGraph OffDiagonal =
      Panel.splitSlices([&](unsigned P) -> SmallVector<isl::set, 2> {
        return {Panel.Slices[P].Domain.subtract(Diagonal[P])};
      });
  for (const SliceGroup &Component :
       OffDiagonal.getComponents([](const DependenceEdge &) { return false; }))
    Pieces.push_back(OffDiagonal.getSubgraph(Component));
  return Pieces;
}

/// Returns the tiles of `Loop`, which runs `G`, if no dependence crosses them.
std::optional<PanelTiling> findTiling(const DependenceGraph &G,
                                      const PlanNode &Loop) {
  PanelTiling Result;
  // Maps each statement's instances to their row or column.
  DenseMap<const Statement *, isl::map> LineMaps;
  for (const PlanNode &Inner : Loop.Body) {
    const std::optional<Kernel> &K = Inner.Launch;
    if (!K || K->StraightLine.empty() || !K->Reductions.empty() ||
        K->getRank() > 2)
      return std::nullopt;
    Affs &Origin = Result.Origins.emplace_back();
    for (auto [Dim, Range] :
         enumerate(getBounds(projectOutParameter(K->Threads, Loop.Counter)))) {
      Origin.push_back(fitsPanel(Range) ? Range.First : isl::pw_aff());
      if (!Origin.back().is_null())
        continue;
      for (const StatementSlice &P : K->Slices) {
        isl::map LineMap = projectOutParameter(
            makeMap(P.Domain, {P.ThreadCoords[Dim]}), Loop.Counter);
        isl::map &All = LineMaps.try_emplace(P.Stmt, LineMap).first->second;
        All = All.unite(LineMap);
        Result.TiledRange = Result.TiledRange.is_null()
                                ? LineMap.range()
                                : Result.TiledRange.unite(LineMap.range());
      }
    }
  }
  if (LineMaps.empty())
    return Result;

  auto HasOneTiledDim = [](const Affs &Origin) {
    return count_if(Origin, [](const isl::pw_aff &C) { return C.is_null(); }) ==
           1;
  };
  auto StaysInLine = [&](const DependenceEdge &E) {
    isl::map LinePairs = E.Pairs.apply_domain(LineMaps[E.Cause->Source.Stmt])
                             .apply_range(LineMaps[E.Cause->Sink.Stmt]);
    return LinePairs.is_subset(isl::map::identity(LinePairs.space())).is_true();
  };
  if (!all_of(Result.Origins, HasOneTiledDim) || !all_of(G.Edges, StaysInLine))
    return std::nullopt;
  Result.TiledRange = Result.TiledRange.coalesce();
  return Result;
}

/// Plans each piece of the panel as a separate loop, if all of them can be
/// tiled.
std::optional<PlanNodes> distribute(const PanelContext &Context) {
  PlanNodes Loops;
  for (const DependenceGraph &Piece :
       splitPanel(Context.Graph, Context.Start, Context.GetTime)) {
    std::optional<PlanNodes> Planned =
        Piece.Slices.empty() ? std::nullopt : Context.PlanLoop(Piece);
    if (!Planned || !findTiling(Piece, Planned->front()))
      return std::nullopt;
    Planned->front().PanelPiece = std::make_shared<DependenceGraph>(Piece);
    append_range(Loops, *Planned);
  }
  return Loops.empty() ? std::nullopt : std::optional(std::move(Loops));
}

class PanelMapping final : public KernelMapping {
public:
  PanelMapping(const PlanNode &Loop, const PanelTiling &Tiles)
      : KernelMapping("panel"), Loop(Loop), Tiles(Tiles),
        Time(getBounds(Loop.Range, 0)) {
    Threads = PanelWidth;
    for (const PlanNode &Inner : Loop.Body)
      if (Inner.Launch->getRank() == 2)
        Threads = PanelWidth * PanelWidth;
    if (!Tiles.TiledRange.is_null())
      TiledRange = getBounds(Tiles.TiledRange, 0);
  }

  Int emitBlockCount(Emitter &E) const override {
    return TiledRange ? emitExtent(E, *TiledRange).divideCeil(PanelWidth)
                      : E.getLiteral(1);
  }

  void emit(KernelBuilder &B) const override {
    B.emitLoop(B.evaluate(Time.First), B.evaluate(Time.Last) + 1,
               B.getLiteral(1), [&](Int Counter) {
                 B.defineParameter(Loop.Counter, Counter);
                 for (auto [Inner, Origins] : zip(Loop.Body, Tiles.Origins)) {
                   emitKernel(B, *Inner.Launch, Origins);
                   if (Inner.NeedsBarrier)
                     B.emitBarrier();
                 }
               });
  }

private:
  void emitKernel(KernelBuilder &B, const Kernel &K,
                  const Affs &Origins) const {
    Int RemainingIndex = B.getThreadIndex();
    for (auto [Counter, First] : reverse(zip(K.Counters, Origins))) {
      Int Origin = First.is_null()
                       ? B.evaluate(TiledRange->First) +
                             B.getBlockIndex().castToWidth(64) * PanelWidth
                       : B.evaluate(First);
      B.defineParameter(Counter, Origin + RemainingIndex % PanelWidth);
      RemainingIndex = RemainingIndex / PanelWidth;
    }
    B.emitIf(RemainingIndex.equals(0), [&] {
      B.emitGuarded(K.StraightLine, [&](const StatementInstance &I) {
        B.emitStatement(*I.Stmt, B.evaluate(I.Counters));
      });
    });
  }

  const PlanNode &Loop;
  const PanelTiling &Tiles;
  Interval Time;
  std::optional<Interval> TiledRange;
};

class PanelStrategy final : public Strategy {
public:
  explicit PanelStrategy(PanelTiling Tiles) : Tiles(std::move(Tiles)) {}

  static std::unique_ptr<Strategy> match(const PlanNode &Loop,
                                         const LoopContext &) {
    std::optional<PanelTiling> Tiles =
        Loop.PanelPiece ? findTiling(*Loop.PanelPiece, Loop) : std::nullopt;
    return Tiles ? std::make_unique<PanelStrategy>(std::move(*Tiles)) : nullptr;
  }

  StringRef getName() const override { return "panel"; }
  Fallback getFallback() const override { return Fallback::None; }
  double getLaunchCost() const override { return BatchedLaunchCost; }

  KernelMappings createMappings(const PlanNode &Loop) const override {
    return {std::make_shared<PanelMapping>(Loop, Tiles)};
  }

private:
  PanelTiling Tiles;
};

} // namespace

const StrategyInfo PanelInfo = {
    .Switch = {"panels", "Panels without grid barriers"},
    .MatchLoop = PanelStrategy::match,
    .DistributePanel = distribute};

} // namespace polylift

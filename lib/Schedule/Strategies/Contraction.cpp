// Contractions: serial loops in which every operand is invariant along either
// the rows or the columns of the threads, for any operator, bounds or epilogue.
// They run as register tiles, with larger tiles for tensor cores where the body
// and the architecture allow.
#include "CodeGen/Kernel/ContractionTile.h"
#include "CodeGen/Kernel/KernelMapping.h"
#include "CodeGen/Kernel/SerialLoopEmitter.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

const options::Feature TensorCores("tensor-cores",
                                   "Matrix multiply instructions");

/// Smaller extents leave most of a tile idle.
constexpr int64_t MinExtent = 16, MinLength = 8;
/// With fewer points, most multiprocessors would have no tile.
constexpr int64_t MinPointsPerProcessor = 128;
/// Limits on the streams that a thread keeps in registers for each of its
/// points.
constexpr unsigned MaxOperands = 6, MaxInvariants = 4;
constexpr double MaxBodyCost = 40;

bool sharesOperands(const SerialLoop &Serial, const isl::id &Row,
                    const isl::id &Column) {
  bool RowOperand = false, ColumnOperand = false;
  for (const AccessStream &S : Serial.Streams) {
    if (S.Kind == AccessStream::StreamKind::Invariant)
      continue;
    if (S.Kind != AccessStream::StreamKind::Loaded ||
        (S.dependsOn(Row) && S.dependsOn(Column)))
      return false;
    RowOperand |= S.dependsOn(Row);
    ColumnOperand |= S.dependsOn(Column);
  }
  return RowOperand && ColumnOperand;
}

/// Returns the thread dimensions that serve as rows and columns, if `K` is a
/// contraction.
std::optional<std::pair<unsigned, unsigned>>
findRowsAndColumns(const Kernel &K, const SerialLoop &Serial) {
  unsigned InvariantCount = count_if(Serial.Streams, [](const AccessStream &S) {
    return S.Kind == AccessStream::StreamKind::Invariant;
  });
  double Cost = Serial.getIterationCost();
  if (InvariantCount > MaxInvariants ||
      Serial.Streams.size() - InvariantCount > MaxOperands ||
      Cost > MaxBodyCost ||
      // Points outside the domain also execute the body, and must not set
      // errno.
      any_of(Serial.Body, [](const StatementInstance &I) {
        return I.Stmt->maySetErrnoOrBailOut();
      }))
    return std::nullopt;
  // Prefer columns along the dimension that is contiguous in the result.
  auto InnermostFirst = reverse(seq(K.getRank()));
  for (bool Contiguous : {true, false})
    for (unsigned Columns : InnermostFirst)
      for (unsigned Rows : InnermostFirst)
        if (Rows != Columns &&
            (!Contiguous || any_of(Serial.Streams,
                                   [&](const AccessStream &S) {
                                     return S.isWritten() &&
                                            S.isContiguousIn(
                                                K.Counters[Columns]);
                                   })) &&
            sharesOperands(Serial, K.Counters[Rows], K.Counters[Columns]))
          return std::pair(Rows, Columns);
  return std::nullopt;
}

class ContractionMapping final : public KernelMapping {
public:
  explicit ContractionMapping(const Kernel &K)
      : KernelMapping("contraction"), K(K), ScalarTile(K, std::nullopt) {
    if (std::optional<FmaChain> Chain = FmaChain::find(K);
        Chain && TensorCores.isEnabled())
      TensorTile.emplace(K, Chain);
    if (none_of(TargetInfo::getArchitectures(), [&](const TargetInfo *Target) {
          return isSpecializedFor(*Target);
        }))
      TensorTile.reset();
    Threads = ContractionTile::Threads;
    BlocksPerProcessor = getLargestTile().ResidentBlocks;
    SharedBytes = getLargestTile().getSharedBytes();
  }

  bool isSpecializedFor(const TargetInfo &Target) const override {
    const TargetInfo::Properties &Props = Target.getProperties();
    return TensorTile && Props.HasMatrixMultiply && Props.HasAsyncCopy &&
           TensorTile->getSharedBytes() <= Props.MaxSharedBytes;
  }

  Int emitBlockCount(Emitter &E) const override {
    Int IsProfitable =
        emitHasMinTripCount(E, K, MinLength) &
        (emitVolume(E, K.Box, 1) >=
         E.getParameter(ProcessorsParameter) * MinPointsPerProcessor) &
        (emitExtent(E, K.Box.back()) >= MinExtent) &
        (emitExtent(E, K.Box[K.getRank() - 2]) >= MinExtent);
    return IsProfitable.select(makeTiling(E, getLargestTile()).getTileCount(),
                               E.getLiteral(0));
  }

  void emit(KernelBuilder &B) const override {
    const ContractionTile &Tile =
        isSpecializedFor(B.Target) ? *TensorTile : ScalarTile;
    B.ComputesLaunchConstants = &Tile != &getLargestTile();
    makeTiling(B, Tile).emitTileLoop(
        B, [&](ArrayRef<Int> TileOrigin) { Tile.emit(B, TileOrigin); });
  }

private:
  /// The host does not know which image is loaded, and sizes the launch for
  /// this tile.
  const ContractionTile &getLargestTile() const {
    return TensorTile ? *TensorTile : ScalarTile;
  }
  Tiling makeTiling(Emitter &E, const ContractionTile &Shape) const {
    return {E,
            K,
            {E.getLiteral(Shape.Rows), E.getLiteral(ContractionTile::Columns)}};
  }

  const Kernel &K;
  ContractionTile ScalarTile;
  std::optional<ContractionTile> TensorTile;
};

class ContractionStrategy final : public Strategy {
public:
  explicit ContractionStrategy(bool HasOuterLoops)
      : HasOuterLoops(HasOuterLoops) {}

  static std::unique_ptr<Strategy> match(Kernel &K,
                                         const KernelContext &Context) {
    auto Dims =
        Context.Serial ? findRowsAndColumns(K, *Context.Serial) : std::nullopt;
    if (!Dims)
      return nullptr;
    auto [Rows, Columns] = *Dims;
    K.moveDimToEnd(Rows);
    K.moveDimToEnd(Columns - (Rows < Columns));
    K.HasFixedThreadOrder = true;
    K.Serial = Context.Serial;
    return std::make_unique<ContractionStrategy>(
        !K.Serial->OuterCounters.empty());
  }

  StringRef getName() const override { return "contraction"; }

  /// The innermost of several loops is often too short for tiles, and the
  /// kernel may still be large.
  Fallback getFallback() const override {
    return HasOuterLoops ? Fallback::Any : Fallback::Default;
  }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<ContractionMapping>(*Node.Launch)};
  }

private:
  bool HasOuterLoops;
};

} // namespace

const StrategyInfo ContractionInfo = {
    .Switch = {"contraction", "Register tiles"},
    .MatchKernel = ContractionStrategy::match};

} // namespace polylift

// Thread coarsening. If adjacent threads have the same serial loops, one thread
// can run several points in one set of loops, and load their common data once.
#include "CodeGen/Kernel/ElementwiseMapping.h"
#include "Schedule/Strategy.h"
#include "Schedule/ThreadMapping.h"

using namespace llvm;

namespace polylift {
namespace {

/// With fewer threads, a multiprocessor cannot hide memory latency.
constexpr int64_t MinThreadsPerProcessor = 512;

bool dependsOnLevel(const Access &A, unsigned Level) {
  return any_of(A.Subscripts,
                [&](const isl::pw_aff &S) { return involves(S, Level); });
}

/// Returns the loop level of `P` that thread dimension `Dim` alone enumerates,
/// if the other loops' bounds are independent of it.
std::optional<unsigned> getCoarsenedLevel(const StatementSlice &P,
                                          unsigned Dim) {
  for (unsigned Level = 0; Level < P.Stmt->getDepth(); ++Level) {
    if (getCoefficient(P.ThreadCoords[Dim], Level) != 1)
      continue;
    unsigned Depth = P.Stmt->getDepth();
    isl::set LevelRange =
        P.Domain.eliminate(isl::dim::set, Level + 1, Depth - Level - 1)
            .eliminate(isl::dim::set, 0, Level);
    if (count_if(P.ThreadCoords,
                 [&](const isl::pw_aff &T) { return involves(T, Level); }) ==
            1 &&
        count_if(seq(Depth),
                 [&](unsigned L) {
                   return involves(P.ThreadCoords[Dim], L);
                 }) == 1 &&
        P.Domain.eliminate(isl::dim::set, Level, 1)
            .intersect(LevelRange)
            .is_subset(P.Domain)
            .is_true())
      return Level;
  }
  return std::nullopt;
}

bool canCoarsen(const Kernel &K, unsigned Dim) {
  return all_of(K.Slices, [&](const StatementSlice &P) {
    return !P.Stmt->IsOpaque && getCoarsenedLevel(P, Dim);
  });
}

/// Returns true if threads that differ only in dimension `Dim` read the same
/// rows in their serial loops.
bool sharesRows(const Kernel &K, unsigned Dim) {
  return any_of(K.Slices, [&](const StatementSlice &P) {
    std::optional<unsigned> Level = getCoarsenedLevel(P, Dim),
                            Last = getCoarsenedLevel(P, K.getRank() - 1);
    return Level && Last && !getLongSerialLevels(P).empty() &&
           any_of(P.Stmt->Accesses, [&](const Access &A) {
             return dependsOnLevel(A, *Last) && !dependsOnLevel(A, *Level);
           });
  });
}

/// Returns the thread dimension along which points share the most reads.
std::optional<unsigned> findCoarseningDim(const Kernel &K) {
  std::optional<unsigned> Best;
  unsigned MostShared = 0;
  // For coalescing, the last dimension is coarsened only if it is the only one.
  for (unsigned Dim = 0;
       Dim < std::max(K.getRank(), 2U) - 1 && Dim < K.getRank(); ++Dim) {
    if (!canCoarsen(K, Dim))
      continue;
    unsigned Shared = 0;
    for (const StatementSlice &P : K.Slices)
      if (unsigned Level = getCoarsenedLevel(P, Dim).value_or(0);
          !getLongSerialLevels(P).empty())
        Shared += count_if(P.Stmt->Accesses, [&](const Access &A) {
          return A.Target->Kind == Array::StorageKind::Memory &&
                 !A.Subscripts.empty() && !dependsOnLevel(A, Level);
        });
    if (Shared > 0 && Shared >= MostShared) {
      Best = Dim;
      MostShared = Shared;
    }
  }
  return Best;
}

class CoarsenedMapping final : public ElementwiseMapping {
public:
  explicit CoarsenedMapping(const Kernel &K)
      : ElementwiseMapping(K, Mode::Coarsened) {
    Name = "jammed";
  }

  Int emitBlockCount(Emitter &E) const override {
    Int Blocks = ElementwiseMapping::emitBlockCount(E);
    return (Blocks * Threads >=
            E.getParameter(ProcessorsParameter) * MinThreadsPerProcessor)
        .select(Blocks, E.getLiteral(0));
  }
};

class CoarseningStrategy final : public Strategy {
public:
  static std::unique_ptr<Strategy> match(Kernel &K, const KernelContext &) {
    if (K.SerialDepth == 0)
      return nullptr;
    // The mapping coarsens the last dimension but one.
    std::optional<unsigned> Dim =
        K.HasFixedThreadOrder ? K.getRank() - 2 : findCoarseningDim(K);
    if (!Dim || !canCoarsen(K, *Dim))
      return nullptr;
    for (StatementSlice &P : K.Slices)
      P.CoarsenedLevel = getCoarsenedLevel(P, *Dim).value_or(0);
    if (K.getRank() > 1) {
      K.moveDimToEnd(*Dim);
      K.moveDimToEnd(K.getRank() - 2);
    }
    K.FirstSharesRows = K.getRank() > 2 && sharesRows(K, 0);
    return std::make_unique<CoarseningStrategy>();
  }

  StringRef getName() const override { return "jammed"; }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<CoarsenedMapping>(*Node.Launch)};
  }
};

} // namespace

const StrategyInfo CoarseningInfo = {
    .Switch = {"unrolling", "Several points per thread"},
    .MatchKernel = CoarseningStrategy::match};

} // namespace polylift

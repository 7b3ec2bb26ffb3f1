// Sparse sweeps: the runtime divides the iterations of the outermost loop into
// levels without conflicts. One cooperative launch runs a thread per iteration,
// with a grid barrier after each level.
#include "CodeGen/Host/Launcher.h"
#include "CodeGen/Kernel/ElementwiseMapping.h"
#include "CodeGen/Kernel/ReductionEmitter.h"
#include "Schedule/Kernels.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

/// More blocks only make the grid barrier slower.
constexpr int64_t MaxBlocksPerProcessor = 2;
/// Levels vary in size, so the grid has this many times the mean.
constexpr int64_t GridHeadroom = 4;

Int emitIterationCount(Emitter &E, const Kernel &K) {
  return E.emitSetCondition(K.Context).select(
      E.evaluate(K.Box.front().Last) + 1, E.getLiteral(0));
}

class LevelMapping final : public ElementwiseMapping {
public:
  explicit LevelMapping(const Kernel &K) : ElementwiseMapping(K), K(K) {
    Name = "levels";
    Threads = 128;
  }

  void emit(KernelBuilder &B) const override {
    B.MayExitEarly = false;
    ReductionEmitter Reducer(B, K, Threads);
    Int LevelCount =
        B.getInvocationField(offsetof(polylift_invocation, level_count));
    Value *Table = B.getGlobalPointer(
        B.getInvocationField(offsetof(polylift_invocation, device_levels)));
    auto LoadEntry = [&](Int Index) {
      return B
          .wrap(B.CreateLoad(B.getInt32Ty(),
                             B.CreateGEP(B.getInt32Ty(), Table, {Index})))
          .castToWidth(64);
    };
    Int ListedCount = LoadEntry(LevelCount);
    auto EmitIterations = [&](Int Begin, Int End) {
      B.emitLoop(Begin + B.getBlockIndex() * Threads + B.getThreadIndex(), End,
                 B.getBlockCount().castToWidth(64) * Threads, [&](Int Index) {
                   Int IsListed = Index < ListedCount;
                   Int Listed = LoadEntry(
                       IsListed.select(LevelCount + 1 + Index, LevelCount));
                   B.defineParameter(K.Counters.front(),
                                     IsListed.select(Listed, Index));
                   emitPoint(B, Reducer);
                 });
    };
    B.emitLoop(B.getLiteral(0), LevelCount, B.getLiteral(1), [&](Int Level) {
      // The last level includes the iterations beyond the list.
      Int IsLast = (Level + 1).equals(LevelCount);
      EmitIterations(LoadEntry(Level), IsLast.select(emitIterationCount(B, K),
                                                     LoadEntry(Level + 1)));
      B.emitGridBarrier();
    });
  }

private:
  const Kernel &K;
};

class LevelSetStrategy final : public Strategy {
public:
  static std::unique_ptr<Strategy> match(Kernel &,
                                         const KernelContext &Context) {
    return Context.RunsInLevels ? std::make_unique<LevelSetStrategy>()
                                : nullptr;
  }

  StringRef getName() const override { return "level sets"; }
  Fallback getFallback() const override { return Fallback::None; }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<LevelMapping>(*Node.Launch)};
  }

  void emitLaunches(Launcher &L, const LaunchSite &Site) const override {
    HostBuilder &B = L.getBuilder();
    const KernelVariant &Variant = L.getKernels(*this).front();
    // A dry run leaves the level count undefined.
    Int LevelCount = B.wrap(B.CreateFreeze(
        L.loadInvocationField(offsetof(polylift_invocation, level_count))));
    Int ThreadCount = (emitIterationCount(B, *Site.Node.Launch) * GridHeadroom)
                          .divideCeil(LevelCount.max(1).min(INT32_MAX));
    L.emitLaunch(
        Variant,
        ThreadCount.divideCeil(Variant.Mapping->Threads)
            .min(B.getParameter(ProcessorsParameter) * MaxBlocksPerProcessor),
        POLYLIFT_COOPERATIVE);
  }
};

} // namespace

PlanNode makeLevelSetNode(DependenceGraph G) {
  for (StatementSlice &P : G.Slices)
    P.ThreadCoords = {getDimension(P.Domain, 0)};
  return makeKernelNode(G, /*RunsInLevels=*/true);
}

const StrategyInfo LevelSetsInfo = {.MatchKernel = LevelSetStrategy::match};

} // namespace polylift

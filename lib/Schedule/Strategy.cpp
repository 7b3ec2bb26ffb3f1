#include "Schedule/Strategy.h"
#include "CodeGen/Host/Launcher.h"

using namespace llvm;

namespace polylift {

void Strategy::emitLaunches(Launcher &L, const LaunchSite &Site) const {
  L.emitLaunchOr(L.getKernels(*this).front(), [&] { L.emitFallback(Site); });
}

/// Returns the enabled strategies in order of precedence.
static auto getEnabledStrategies() {
  static constexpr const StrategyInfo *All[] = {
#define POLYLIFT_STRATEGY(NAME) &NAME##Info,
#include "Schedule/Strategies/Strategies.def"
  };
  return make_filter_range(
      All, [](const StrategyInfo *Info) { return Info->Switch.isEnabled(); });
}

/// Returns the first strategy for which `Match` succeeds, then its fallbacks.
static StrategyList selectStrategies(
    function_ref<std::unique_ptr<Strategy>(const StrategyInfo &)> Match) {
  using enum Strategy::Fallback;
  StrategyList Selected;
  Strategy::Fallback Allowed = Any;
  for (const StrategyInfo *Info : getEnabledStrategies()) {
    if (Allowed == Default && !Info->IsDefault)
      continue;
    std::unique_ptr<Strategy> Matched = Match(*Info);
    if (!Matched)
      continue;
    Allowed = Selected.emplace_back(std::move(Matched))->getFallback();
    if (Allowed == None || Info->IsDefault)
      return Selected;
  }
  llvm_unreachable("Strategies.def has no default for this kind of node");
}

StrategyList selectKernelStrategies(Kernel &K, const KernelContext &Context) {
  return selectStrategies([&](const StrategyInfo &Info) {
    return Info.MatchKernel ? Info.MatchKernel(K, Context) : nullptr;
  });
}

static void selectLoopStrategies(PlanNodes &Nodes, const LoopContext &Context) {
  for (PlanNode &Node : Nodes) {
    if (Node.Launch)
      continue;
    selectLoopStrategies(Node.Body,
                         {Context.M, Context.P, /*IsOutermost=*/false});
    Node.Strategies = selectStrategies([&](const StrategyInfo &Info) {
      return Info.MatchLoop ? Info.MatchLoop(Node, Context) : nullptr;
    });
  }
}

void selectLoopStrategies(Model &M, Plan &P) {
  selectLoopStrategies(P.Body, {M, P, /*IsOutermost=*/true});
}

std::optional<PlanNodes> distributePanel(const PanelContext &Context) {
  for (const StrategyInfo *Info : getEnabledStrategies())
    if (Info->DistributePanel)
      if (std::optional<PlanNodes> Loops = Info->DistributePanel(Context))
        return Loops;
  return std::nullopt;
}

} // namespace polylift

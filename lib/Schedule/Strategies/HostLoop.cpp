// The default for a sequential loop: the host runs it, and launches the nodes
// of its body in every iteration.
#include "CodeGen/Host/Launcher.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

class HostLoopStrategy final : public Strategy {
public:
  static std::unique_ptr<Strategy> match(const PlanNode &,
                                         const LoopContext &) {
    return std::make_unique<HostLoopStrategy>();
  }

  StringRef getName() const override { return "host"; }
  KernelMappings createMappings(const PlanNode &) const override { return {}; }
  bool launchesBody() const override { return true; }

  void emitLaunches(Launcher &L, const LaunchSite &Site) const override {
    L.emitHostLoop(Site, L.getBuilder().getLiteral(Site.Node.Stride),
                   [&](Int) { L.emitNodes(Site.Node.Body); });
  }
};

} // namespace

const StrategyInfo HostLoopInfo = {.IsDefault = true,
                                   .MatchLoop = HostLoopStrategy::match};

} // namespace polylift

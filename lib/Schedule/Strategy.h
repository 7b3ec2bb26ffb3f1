// A strategy is one way to execute a kernel or a sequential loop of the plan.
//
// The planner tries the strategies in the order of Strategies/Strategies.def,
// and stores those that match in the PlanNode. All compile-time decisions are
// made there: later stages only call the stored objects. Problem sizes are
// unknown until run time, so the generated host code uses the first stored
// strategy that accepts them.
#ifndef POLYLIFT_SCHEDULE_STRATEGY_H
#define POLYLIFT_SCHEDULE_STRATEGY_H

#include "Schedule/DependenceGraph.h"
#include "Support/Options.h"

namespace polylift {

class KernelMapping;
class Launcher;
struct LaunchSite;

using KernelMappings = std::vector<std::shared_ptr<const KernelMapping>>;

/// The cost of a kernel whose launch runs many iterations of its loop, as a
/// fraction of a launch.
constexpr double BatchedLaunchCost = 0.15;

/// A strategy that has matched one PlanNode, with the results of its analysis.
/// It must not keep a reference to the node, which the planner may copy.
class Strategy {
public:
  /// The strategies that may run the problem sizes that this one rejects.
  enum class Fallback {
    /// None: it accepts every size.
    None,
    /// Only the default for its kind of node.
    Default,
    /// Every later strategy that matches.
    Any,
  };

  virtual ~Strategy() = default;

  /// Returns its name in -polylift-dump=plan and in remarks.
  virtual llvm::StringRef getName() const = 0;
  virtual Fallback getFallback() const { return Fallback::Any; }

  /// For a loop, returns the cost of executing one kernel of its body once, as
  /// a fraction of a launch.
  virtual double getLaunchCost() const { return 1; }
  /// Adds to `P` any cost beyond that of the statements and their launches.
  /// `Loops` enclose the node, outermost first.
  virtual void addCosts(Plan &, const PlanNode &, EnclosingLoops) const {}

  /// Returns a mapping for each kernel function that it launches.
  virtual KernelMappings createMappings(const PlanNode &Node) const = 0;
  /// For a loop, returns true if it launches the nodes of the body.
  virtual bool launchesBody() const { return false; }

  /// Emits the host code that allocates scratch memory, before any launch.
  virtual void emitAllocations(Launcher &, const PlanNode &,
                               EnclosingLoops) const {}
  /// Emits the host code that executes the node. The default launches the one
  /// kernel function, or uses the fallback if its block count is zero.
  virtual void emitLaunches(Launcher &L, const LaunchSite &Site) const;
};

/// What a kernel strategy may examine besides the kernel.
struct KernelContext {
  const DependenceGraph &Graph;
  /// Set if each thread runs exactly one serial loop nest.
  std::optional<SerialLoop> Serial;
  /// Threads conflict, and must run in the levels that the runtime finds.
  bool RunsInLevels = false;
};

/// What a loop strategy may examine besides the loop. A strategy that matches
/// may add temporaries to `M` and `P`.
struct LoopContext {
  Model &M;
  Plan &P;
  bool IsOutermost;
};

/// The panel of a blocked factorisation, before it is planned.
struct PanelContext {
  const DependenceGraph &Graph;
  /// The parameter for the block's first iteration.
  isl::id Start;
  /// Returns the iteration in which each instance of a slice runs.
  llvm::function_ref<isl::pw_aff(const StatementSlice &)> GetTime;
  /// Plans a subgraph of `Graph` as one loop over the block's iterations.
  llvm::function_ref<std::optional<PlanNodes>(const DependenceGraph &)>
      PlanLoop;
};

/// A strategy's entry in the list. It sets one of the two matchers, which
/// returns null unless the strategy is both legal and profitable.
struct StrategyInfo {
  /// Its value of -polylift-disable, if any.
  options::Feature Switch = {};
  /// It matches every node of its kind, and accepts every size.
  bool IsDefault = false;
  /// Runs before `Threads`, `Box`, `Context` and `StraightLine` are computed. A
  /// strategy that matches may reorder the thread dimensions.
  std::unique_ptr<Strategy> (*MatchKernel)(Kernel &,
                                           const KernelContext &) = nullptr;
  /// Runs after the schedule and the storage of temporaries are final.
  std::unique_ptr<Strategy> (*MatchLoop)(const PlanNode &,
                                         const LoopContext &) = nullptr;
  /// Optional: distributes a panel into loops that `MatchLoop` will match.
  std::optional<PlanNodes> (*DistributePanel)(const PanelContext &) = nullptr;
};

#define POLYLIFT_STRATEGY(NAME) extern const StrategyInfo NAME##Info;
#include "Schedule/Strategies/Strategies.def"

StrategyList selectKernelStrategies(Kernel &K, const KernelContext &Context);

/// Sets `Strategies` in every loop of `P`.
void selectLoopStrategies(Model &M, Plan &P);

/// Returns the loops of the first strategy that distributes the panel, if any.
std::optional<PlanNodes> distributePanel(const PanelContext &Context);

} // namespace polylift

#endif

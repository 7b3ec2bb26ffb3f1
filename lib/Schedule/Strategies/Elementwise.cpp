// The default for a kernel: one thread per point, or per few points.
#include "CodeGen/Kernel/ElementwiseMapping.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

class ElementwiseStrategy final : public Strategy {
public:
  static std::unique_ptr<Strategy> match(Kernel &, const KernelContext &) {
    return std::make_unique<ElementwiseStrategy>();
  }

  /// The plan describes such a kernel by its rank alone.
  StringRef getName() const override { return ""; }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<ElementwiseMapping>(*Node.Launch)};
  }
};

} // namespace

const StrategyInfo ElementwiseInfo = {
    .IsDefault = true, .MatchKernel = ElementwiseStrategy::match};

} // namespace polylift

// One block for each iteration of a body that has block loops.
#include "CodeGen/Kernel/KernelMapping.h"
#include "Model/General/OpaqueIteration.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {
namespace {

class BlockMapping final : public KernelMapping {
public:
  explicit BlockMapping(const Kernel &K) : KernelMapping("blocks"), K(K) {
    Threads = K.getIterationStatement()->Iteration->ThreadsPerBlock;
  }

  Int emitBlockCount(Emitter &E) const override {
    return Tiling(E, K, {}).getTileCount();
  }

  void emit(KernelBuilder &B) const override {
    Tiling(B, K, {}).emitTileLoop(B, [&](ArrayRef<Int>) {
      B.emitGuarded(K.StraightLine, [&](const StatementInstance &I) {
        B.emitStatement(*I.Stmt, B.evaluate(I.Counters));
      });
    });
  }

private:
  const Kernel &K;
};

class BlockPerIterationStrategy final : public Strategy {
public:
  static std::unique_ptr<Strategy> match(Kernel &K, const KernelContext &) {
    const Statement *S = K.getIterationStatement();
    if (!S || S->Iteration->BlockLoops.empty())
      return nullptr;
    return std::make_unique<BlockPerIterationStrategy>();
  }

  StringRef getName() const override { return "blocks"; }
  Fallback getFallback() const override { return Fallback::None; }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<BlockMapping>(*Node.Launch)};
  }
};

} // namespace

const StrategyInfo BlockPerIterationInfo = {
    .MatchKernel = BlockPerIterationStrategy::match};

} // namespace polylift

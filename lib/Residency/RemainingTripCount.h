// Reports the remaining trip count of a loop around regions to the runtime.
#ifndef POLYLIFT_RESIDENCY_REMAININGTRIPCOUNT_H
#define POLYLIFT_RESIDENCY_REMAININGTRIPCOUNT_H

#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace llvm {
class ICmpInst;
} // namespace llvm

namespace polylift::residency {

class HookEmitter;
class OffloadReachabilityAnalysis;

/// A loop whose only exit compares an induction variable with a bound.
struct CountedLoop {
  llvm::ICmpInst *ExitTest;
  uint64_t Stride;
  bool RunsOnce; ///< It is an outermost loop of main.
};

/// Returns the counted loops of \p F that may reach a region.
llvm::SmallVector<CountedLoop>
findCountedLoops(llvm::Function &F,
                 const OffloadReachabilityAnalysis &Reachability,
                 llvm::FunctionAnalysisManager &Analyses);

/// Inserts the hook in the instrumented clone of \p Loop only, so that
/// uninstrumented code has no overhead.
void emitRemainingTripCount(const CountedLoop &Loop,
                            llvm::ValueToValueMapTy &ValueMap);

} // namespace polylift::residency

#endif

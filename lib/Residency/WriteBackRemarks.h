#ifndef POLYLIFT_RESIDENCY_WRITEBACKREMARKS_H
#define POLYLIFT_RESIDENCY_WRITEBACKREMARKS_H

#include "llvm/IR/PassManager.h"

namespace polylift::residency {

class OffloadReachabilityAnalysis;

/// Emits a remark for each operation that writes all data back to the host
/// inside a loop around regions.
void emitWriteBackRemarks(llvm::Module &M,
                          const OffloadReachabilityAnalysis &Reachability,
                          llvm::FunctionAnalysisManager &Analyses);

} // namespace polylift::residency

#endif

#ifndef POLYLIFT_RESIDENCY_RESIDENCYPASS_H
#define POLYLIFT_RESIDENCY_RESIDENCYPASS_H

#include "llvm/IR/PassManager.h"

namespace polylift {

/// Keeps data resident on the device between regions. No IR optimisation may
/// follow it, so under LTO it runs only at link time.
struct ResidencyPass : llvm::PassInfoMixin<ResidencyPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

} // namespace polylift

#endif

#ifndef POLYLIFT_PLUGIN_OFFLOADPASS_H
#define POLYLIFT_PLUGIN_OFFLOADPASS_H

#include "llvm/IR/PassManager.h"

namespace polylift {

/// Offloads every loop nest that it can, and emits a remark for each nest.
struct OffloadPass : llvm::PassInfoMixin<OffloadPass> {
  /// If false, every loop is rejected with a remark.
  bool IsOptimizing = true;
  /// Whether link-time optimisation follows.
  bool IsPreLink = false;

  llvm::PreservedAnalyses run(llvm::Module &Program,
                              llvm::ModuleAnalysisManager &) const;
  static bool isRequired() { return true; }
};

} // namespace polylift

#endif

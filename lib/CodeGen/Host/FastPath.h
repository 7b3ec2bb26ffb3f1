#ifndef POLYLIFT_CODEGEN_HOST_FASTPATH_H
#define POLYLIFT_CODEGEN_HOST_FASTPATH_H

#include "llvm/IR/PassManager.h"

namespace polylift {

/// A small function that starts with a guard would pay on every call for the
/// frame and callee-saved registers that only its region needs. This pass keeps
/// just the original loop in it, and restarts in a clone when the guard passes.
///
/// Runs last, when inlining is over and residency has added its own rare paths.
struct FastPathPass : llvm::PassInfoMixin<FastPathPass> {
  static llvm::PreservedAnalyses run(llvm::Module &Program,
                                     llvm::ModuleAnalysisManager &);
};

} // namespace polylift

#endif

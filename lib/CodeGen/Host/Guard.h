#ifndef POLYLIFT_CODEGEN_HOST_GUARD_H
#define POLYLIFT_CODEGEN_HOST_GUARD_H

#include "CodeGen/Kernel/DeviceCode.h"
#include "Support/PassRunner.h"

namespace polylift {

/// The source location of a nest, for remarks and statistics.
struct NestSource {
  std::string File, Function;
  unsigned Line;
  /// Whether LTO may yet inline the nest into a function of another file.
  bool IsPreLink = false;
  /// For a fallback region: the outcome of the region that it replaces. It runs
  /// only if that is POLYLIFT_CHECK_FAILED.
  llvm::Value *PrecedingOutcome = nullptr;
  /// The fallback region is for the same nest as the one that it replaces.
  bool IsSecondPlan = false;
};

/// Inserts a guard that runs either the kernels or the original nest. Returns
/// the phi in the loop's preheader that holds the polylift_outcome.
llvm::Expected<llvm::PHINode *> insertOffload(Model &M, const Plan &P,
                                              const DeviceCode &Device,
                                              const NestSource &Source,
                                              PassRunner &Optimizer);

/// Calls `Clone`, which has the type of `F`, with the arguments of `F`.
llvm::CallInst *forwardArguments(llvm::IRBuilderBase &B, llvm::Function &F,
                                 llvm::Function &Clone);

} // namespace polylift

#endif

// Reproduces the host code generator's contraction of multiply-adds.
#ifndef POLYLIFT_MODEL_MULTIPLYADD_H
#define POLYLIFT_MODEL_MULTIPLYADD_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace polylift {

std::pair<llvm::StringRef, llvm::StringRef>
getCpuAndFeatures(const llvm::Function &F);

/// Returns true if the target of `F` has a fused multiply-add.
bool targetHasFma(const llvm::Function &F);

/// Returns true if `L` contains a multiply-add that the host may contract.
bool hasMultiplyAdd(const llvm::Loop &L);

/// Returns true if the host does not contract `Product`, because it has several
/// users or is hoisted out of its loop.
bool isSeparateProduct(const llvm::Instruction &Product,
                       const llvm::LoopInfo &Loops);

/// Returns `I` with a product and a sum fused exactly where the host would fuse
/// them, or null if `I` needs no change.
llvm::Value *lowerMultiplyAdd(llvm::IRBuilderBase &B, llvm::Instruction &I,
                              bool HostHasFma);

/// Returns the functions without FMA that LLVM may inline into one with FMA.
/// Their contraction is unknown until the inliner has run.
llvm::SmallPtrSet<const llvm::Function *, 4>
findInlinableIntoFma(const llvm::Module &Program);

/// Emits a condition that is false if the code is inlined into an FMA function.
llvm::Value *emitIsUnfused(llvm::IRBuilderBase &B);

} // namespace polylift

#endif

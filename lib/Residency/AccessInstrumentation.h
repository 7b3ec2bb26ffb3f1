#ifndef POLYLIFT_RESIDENCY_ACCESSINSTRUMENTATION_H
#define POLYLIFT_RESIDENCY_ACCESSINSTRUMENTATION_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace polylift::residency {

class HookEmitter;
class PrivateMemory;

/// Inserts the hooks for the memory accesses of an instrumented clone.
class AccessInstrumenter {
public:
  /// Records \p I. Must be called before makeResumable separates \p I from its
  /// allocas. \p MayOffload is true if \p I may move data to the device.
  void addInstruction(llvm::Instruction &I, bool MayOffload,
                      PrivateMemory &Private);

  /// Inserts the hooks in \p F, which now contains the recorded instructions.
  void insertHooks(llvm::Function &F, HookEmitter &Runtime,
                   llvm::FunctionAnalysisManager &Analyses);

private:
  /// For each instruction, the indices of the accessed ranges that need a hook.
  llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<unsigned, 2>>
      RangeIndices;
  llvm::SmallPtrSet<llvm::Instruction *, 16> Offloading;
};

} // namespace polylift::residency

#endif

#ifndef POLYLIFT_CODEGEN_KERNEL_SERIALLOOPEMITTER_H
#define POLYLIFT_CODEGEN_KERNEL_SERIALLOOPEMITTER_H

#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

/// Returns whether the counter of the serial loop of `K` spans at least
/// `MinTripCount` values.
Int emitHasMinTripCount(Emitter &E, const Kernel &K, int64_t MinTripCount);

/// Emits the prologue, iterations and epilogue of one point of a serial loop,
/// with a register for each stream. The caller defines the thread counters
/// first.
class SerialLoopEmitter {
public:
  SerialLoopEmitter(KernelBuilder &B, const Kernel &K, unsigned Index);

  llvm::Value *getRegister(const AccessStream &S) const {
    return Registers[&S - K.Serial->Streams.data()];
  }
  /// Emits the loads that `emitPrologue` needs.
  void emitPrefetch();
  void emitPrologue();
  /// Emits the loop body, with its accesses redirected to the registers.
  void emitIteration();
  void emitEpilogue();

private:
  llvm::Value *getAddress(const AccessStream &S);
  void emitInvariantLoads(bool SpansKernel);
  void emitFinalStores(bool SpansKernel);
  void emitInstance(const StatementInstance &I, AccessOverrides Pointers,
                    bool InLoop = false);

  KernelBuilder &B;
  const Kernel &K;
  unsigned Index;
  Values Registers;
  llvm::SmallVector<AccessOverrides, 2> Prefetched;
};

} // namespace polylift

#endif

// One thread per point, or per short column of points. A thread with several
// points loads all their inputs first, which keeps more bytes in flight and
// loads the rows that a stencil's points share only once.
#ifndef POLYLIFT_CODEGEN_KERNEL_ELEMENTWISEMAPPING_H
#define POLYLIFT_CODEGEN_KERNEL_ELEMENTWISEMAPPING_H

#include "CodeGen/Kernel/KernelMapping.h"

namespace polylift {

class ReductionEmitter;

class ElementwiseMapping : public KernelMapping {
public:
  enum class Mode {
    Standalone,
    /// Part of a persistent kernel, whose parts all have the same block size.
    Persistent,
    /// A thread's points share its serial loops.
    Coarsened,
  };

  explicit ElementwiseMapping(const Kernel &K, Mode Use = Mode::Standalone);

  Int emitBlockCount(Emitter &E) const override;
  void emit(KernelBuilder &B) const override;

protected:
  /// Emits the instances of the point at which the thread counters are defined.
  void emitPoint(KernelBuilder &B, ReductionEmitter &Reducer) const;

private:
  /// A block's extent in one of the last three thread dimensions.
  struct BlockDimension {
    /// The bit field of the thread index that selects the position.
    Int Shift, Bits;
    /// The points per thread.
    int Points;
  };

  llvm::SmallVector<BlockDimension, 3> emitBlockShape(Emitter &E) const;
  Tiling makeTiling(Emitter &E, llvm::ArrayRef<BlockDimension> Shape) const;
  void emitThreadLoops(KernelBuilder &B,
                       llvm::function_ref<void(const StatementSlice &,
                                               llvm::ArrayRef<llvm::Value *>)>
                           Visit) const;
  void emitPrefetchedInstance(KernelBuilder &B, ReductionEmitter &Reducer,
                              const StatementInstance &I,
                              AccessOverrides Loaded) const;
  void emitPoints(KernelBuilder &B, ReductionEmitter &Reducer,
                  llvm::function_ref<void(Int)> MoveTo) const;

  const Kernel &K;
  bool SharesLoops;
  /// The dimension of a thread's points, counted from the last.
  unsigned UnrolledDim = std::min(K.getRank(), 2U) - 1;
  int PerThread = 1;
};

} // namespace polylift

#endif

// The part of an array that a tile of threads accesses in one launch, cached in
// shared memory. Each thread of a wavefront accesses a different row, so in
// global memory each store would be a separate transaction.
#ifndef POLYLIFT_CODEGEN_KERNEL_SHAREDTILE_H
#define POLYLIFT_CODEGEN_KERNEL_SHAREDTILE_H

#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

class SharedTile {
public:
  /// `Tile` constrains the parameters `Varying` to one tile, and `Offset` is
  /// the position in shared memory. Returns nothing unless the elements of
  /// `Target` that `K` accesses in a tile fit a box of constant size.
  static std::optional<SharedTile> find(const Kernel &K, const Array &Target,
                                        const isl::set &Tile,
                                        llvm::ArrayRef<isl::id> Varying,
                                        int64_t Offset);

  /// Returns the offset of the first byte of shared memory after it.
  int64_t getEndOffset() const;
  /// All `Threads` threads of the block must execute these.
  void emitLoad(KernelBuilder &B, int Threads) const;
  void emitWriteBack(KernelBuilder &B, int Threads) const;
  /// Redirects the accesses of `I` to the array into shared memory.
  void redirectAccesses(KernelBuilder &B, const StatementInstance &I,
                        AccessOverrides &Pointers) const;

private:
  /// One dimension of the box: a subscript plus `Skew` times the previous one.
  struct Dimension {
    int Skew;
    isl::pw_aff First;
    int64_t Length;
  };

  bool collectAccesses(const Kernel &K, const Array &Target);
  int64_t getElementCount() const;
  int64_t getElementBytes() const { return FirstAccess->Target->UnitSize; }
  llvm::Value *getSharedAddress(KernelBuilder &B, Int Index) const;
  llvm::Value *getDirtyFlagAddress(KernelBuilder &B, Int Index) const;
  /// Defines `Element` as the subscripts of element `Index` of the box, and
  /// returns its global address.
  llvm::Value *getGlobalAddress(KernelBuilder &B, Int Index) const;
  void forEachBatch(KernelBuilder &B, int Threads,
                    llvm::function_ref<void(llvm::ArrayRef<Int>)> Body) const;

  const Access *FirstAccess = nullptr;
  bool Written = false;
  /// Each access's subscripts, as functions of the thread and loop counters.
  llvm::SmallVector<Affs, 8> Uses;
  llvm::SmallVector<Dimension, 3> Dimensions;
  llvm::SmallVector<isl::id, 3> Element;
  /// The values of `Element` that are guaranteed to be mapped on the device.
  isl::set MappedElements;
  int64_t Offset = 0;
};

} // namespace polylift

#endif

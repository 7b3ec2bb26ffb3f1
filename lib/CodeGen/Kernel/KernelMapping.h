// The device side of a strategy: which thread executes which instance.
#ifndef POLYLIFT_CODEGEN_KERNEL_KERNELMAPPING_H
#define POLYLIFT_CODEGEN_KERNEL_KERNELMAPPING_H

#include "CodeGen/Kernel/KernelBuilder.h"
#include "CodeGen/Layout.h"

namespace polylift {

/// Emits one kernel function, and the host code that sizes its grid.
class KernelMapping {
public:
  explicit KernelMapping(llvm::StringRef Name) : Name(Name) {}
  virtual ~KernelMapping() = default;

  /// Returns the number of blocks to launch. Zero selects the strategy's
  /// fallback for these problem sizes.
  virtual Int emitBlockCount(Emitter &E) const = 0;
  /// Returns the number of launches, for a mapping with `StepsPerLaunch`.
  virtual Int emitLaunchCount(Emitter &E) const { return E.getLiteral(1); }
  /// Emits the body of the kernel function. Called once per image.
  virtual void emit(KernelBuilder &B) const = 0;
  /// Returns true if the kernel gains from an image for this architecture,
  /// which is not the baseline.
  virtual bool isSpecializedFor(const TargetInfo &) const { return false; }

  /// Its name in -polylift-dump=kernels.
  llvm::StringRef Name;
  unsigned Threads = 256;
  /// The most that any architecture needs.
  unsigned SharedBytes = 0;
  /// If not zero, limits registers so that this many blocks are resident.
  unsigned BlocksPerProcessor = 0;
  /// If not zero, the iterations of a sequential loop that one launch runs.
  unsigned StepsPerLaunch = 0;
};

/// A partition of the bounding box of a kernel's threads into tiles. A block
/// processes one tile at a time.
class Tiling {
public:
  /// `Sizes` are for the last dimensions; the others have size one.
  Tiling(Emitter &E, const Kernel &K, llvm::ArrayRef<Int> Sizes);

  /// Returns zero if the kernel has no work.
  Int getTileCount() const { return Count; }
  /// Emits a grid-stride loop over the tiles. Defines the thread counters at
  /// each tile's origin, and calls `Body` with that origin's tiled dimensions.
  void emitTileLoop(KernelBuilder &B,
                    llvm::function_ref<void(llvm::ArrayRef<Int>)> Body) const;

private:
  struct Dimension {
    Int First, Size, Tiles;
  };
  const Kernel &K;
  llvm::SmallVector<Dimension, 3> Dimensions;
  size_t TiledRank;
  Int Count;
};

} // namespace polylift

#endif

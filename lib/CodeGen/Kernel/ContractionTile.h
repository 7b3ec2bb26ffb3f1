// A block computes a tile of a contraction's rows and columns, and each thread
// a smaller tile in registers. Operands are staged in shared memory a window of
// iterations at a time, and the next window loads while the current one is
// used. Every point still executes its iterations in order.
#ifndef POLYLIFT_CODEGEN_KERNEL_CONTRACTIONTILE_H
#define POLYLIFT_CODEGEN_KERNEL_CONTRACTIONTILE_H

#include "CodeGen/Kernel/FmaChain.h"
#include "CodeGen/Kernel/StagingBuffer.h"

namespace polylift {

struct ContractionTile {
  static constexpr int Threads = 128, Columns = 64;

  /// With a `Chain`, the tile uses matrix multiply instructions.
  ContractionTile(const Kernel &K, std::optional<FmaChain> Chain);

  unsigned getSharedBytes() const { return Buffers.back().getEndOffset(); }
  /// `TileOrigin` is the tile's first row and column.
  void emit(KernelBuilder &B, llvm::ArrayRef<Int> TileOrigin) const;

  const Kernel &K;
  std::optional<FmaChain> Chain;
  isl::id Row, Column, FirstRow, FirstColumn, FirstStep;
  /// `Steps` are staged at a time. A thread loads `VectorLength` lines at once.
  int Rows, Steps, BufferCount, VectorLength;
  /// How many tiles' registers fit on a multiprocessor.
  unsigned ResidentBlocks;
  std::vector<StagingBuffer> Buffers;
  /// The tile origins with any work, and the origins and iterations at which
  /// some point executes the loop body.
  isl::set HasWork, ActiveSteps;
  /// The windows in which some active point of the tile skips an iteration.
  isl::set PartialSteps;
  /// Whether a point executes an iteration in `ActiveSteps`.
  isl::set StepGuard;

private:
  void createBuffers();
};

} // namespace polylift

#endif

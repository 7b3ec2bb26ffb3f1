// Runs several time steps of a stencil in one pass over memory.
//
// A block takes a strip of the grid, with a halo that it recomputes, and
// advances along the outermost dimension one row at a time. Each update in each
// time step is a pipeline stage that lags a row or two behind its producer. A
// thread keeps its column's recent values in registers, and reads its
// neighbours' from shared memory, with one barrier per row. A one-dimensional
// grid is cut into strips that serve as the rows.
//
// Adjacent blocks read each other's input, so passes alternate between the
// program's arrays and double buffers.
#ifndef POLYLIFT_CODEGEN_KERNEL_STENCILMAPPING_H
#define POLYLIFT_CODEGEN_KERNEL_STENCILMAPPING_H

#include "CodeGen/Kernel/KernelMapping.h"
#include <map>

namespace polylift {

/// A time loop whose statements update a grid from each point's neighbours.
struct StencilPattern {
  /// An array that the loop writes.
  struct Field {
    Access WriteAccess;
    /// The points that each time step writes, and that it reads.
    isl::set Written, Read;
    /// A time step reads the previous one's values. Needs a `DoubleBuffer`.
    bool IsCarried = false;
    const Array *DoubleBuffer = nullptr;
  };
  /// A read of a field at a constant offset from the written point.
  struct Tap {
    unsigned Access, Field;
    llvm::SmallVector<int, 3> Offset;
  };
  struct Update {
    StatementInstance Instance;
    unsigned Field;
    llvm::SmallVector<Tap, 8> Taps;
  };

  /// The time loop's counter and its bounds.
  isl::id Counter;
  Interval Time;
  /// The parameter for each grid coordinate.
  llvm::SmallVector<isl::id, 3> Point;
  llvm::SmallVector<Field, 4> Fields;
  /// In execution order within one time step.
  llvm::SmallVector<Update, 4> Updates;
  /// The bounding box of the written points, which exist in `Context`.
  llvm::SmallVector<Interval, 4> Box;
  isl::set Context;
};

/// An offset within a row. `Y` is used only in three dimensions.
struct RowOffset {
  int Y = 0, X = 0;
  auto operator<=>(const RowOffset &) const = default;
};

class StencilMapping final : public KernelMapping {
public:
  /// `Steps` is the number of time steps per pass.
  StencilMapping(const StencilPattern &Grid, int Steps);

  /// Returns the operation count of one point in one pass.
  double getPassCost() const;
  /// Returns the number of values that a thread keeps from row to row.
  size_t getLiveValueCount() const;
  /// Returns the number of a block's threads that are outside the halo.
  int getUsefulThreadCount() const;

  Int emitBlockCount(Emitter &E) const override;
  Int emitLaunchCount(Emitter &E) const override;
  void emit(KernelBuilder &B) const override;

private:
  friend class StencilPassEmitter;

  /// The values of a field after one stage.
  struct Version {
    unsigned Field;
    /// Null for the input.
    const StencilPattern::Update *Producer = nullptr;
    int Step = 0;
    /// The versions that its taps read, and the one that it replaces.
    llvm::SmallVector<unsigned, 8> Sources = {};
    unsigned Previous = 0;
    /// The rows by which it lags the input, and the input rows that it needs
    /// before the first.
    int Lag = 0, RowsAbove = 0;
    /// The width of the border in which its values are invalid.
    RowOffset InvalidHalo = {};
    /// For each neighbour that is read, the age in rows of the oldest read.
    std::map<RowOffset, int> Ages = {};
    /// Its offset in shared memory, if neighbours read it.
    std::optional<unsigned> Plane = {};
  };

  /// The strips along each dimension of a row, and the rows.
  struct Geometry {
    /// Keeps a block's offsets within 32 bits.
    static constexpr int64_t MaxRowsPerBlock = 1 << 20;

    Int X, Y, Rows;
    Int emitStripCount() const { return (X * Y).max(1); }
    /// Returns the number of blocks per strip, for about `Blocks` in total.
    Int emitSegmentCount(Int Blocks) const {
      return (Blocks / emitStripCount()).max(Rows / MaxRowsPerBlock + 1);
    }
    Int emitRowsPerBlock(Int Segments) const {
      return Rows.divideCeil(Segments);
    }
  };

  unsigned getRank() const { return Grid.Point.size(); }
  int getRow(const StencilPattern::Tap &T) const {
    return getRank() > 1 ? T.Offset[0] : 0;
  }
  RowOffset getRowOffset(const StencilPattern::Tap &T) const {
    return {getRank() == 3 ? T.Offset[1] : 0, T.Offset.back()};
  }
  void addStage(const StencilPattern::Update &U, int Step);
  Geometry emitGeometry(Emitter &E) const;
  int getPlaneSize() const { return static_cast<int>(Threads) + 2 * Margin; }

  const StencilPattern &Grid;
  int Steps, Lag = 0, RowsAbove = 0, Margin = 0;
  /// The rows whose loads are in flight together, limited by registers.
  int RowsPerRound = getRank() < 3 && Grid.Fields.size() < 3 ? 4 : 2;
  RowOffset Size, Halo;
  std::vector<Version> Versions;
  /// For each field, the index of its last version.
  llvm::SmallVector<unsigned, 4> Latest;
};

} // namespace polylift

#endif

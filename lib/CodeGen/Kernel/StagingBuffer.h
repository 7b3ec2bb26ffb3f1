#ifndef POLYLIFT_CODEGEN_KERNEL_STAGINGBUFFER_H
#define POLYLIFT_CODEGEN_KERNEL_STAGINGBUFFER_H

#include "CodeGen/Kernel/IntervalPredicate.h"
#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

/// A window of one stream in shared memory: `Steps` iterations of `Lines`
/// threads. It is multi-buffered, so that one buffer is read while the others
/// are filled. Adjacent producer threads copy elements that are adjacent in
/// global memory.
class StagingBuffer {
public:
  /// The read pattern for which the layout avoids bank conflicts.
  enum class ReadPattern {
    /// Each thread reads one line.
    LinePerThread,
    /// Each thread loads several lines of one step at once.
    Vectors,
    /// Threads read the operand fragments of a matrix multiply.
    Fragments,
  };

  struct Position {
    Int Line, Step;
  };
  struct Window {
    int Lines, Steps, BufferCount;
    /// The number of threads, from index 0, that load and store the window.
    int ProducerCount;
    ReadPattern Pattern;
  };

  /// `Counter` indexes the lines, `Others` are the block's remaining thread
  /// counters, and `Offset` is the position in shared memory.
  StagingBuffer(const SerialLoop &Serial, const AccessStream &Stream,
                const isl::id &Counter, llvm::ArrayRef<isl::id> Others,
                Window Shape, unsigned Offset);

  const AccessStream &Stream;
  bool isIndexedBy(const isl::id &Axis) const {
    return Axis.get() == Counter.get();
  }
  /// Returns the offset of the first byte of shared memory after it.
  unsigned getEndOffset() const {
    return Offset + BufferCount * getBufferBytes();
  }
  llvm::Value *getSharedAddress(KernelBuilder &B, Int Buffer, Int Line,
                                Int Step) const;
  /// Loads `Count` consecutive lines. A `Count` above 1 needs
  /// `ReadPattern::Vectors` and a `Line` that is a multiple of `Count`.
  Values emitLineLoads(KernelBuilder &B, Int Buffer, Int Line, Int Step,
                       int Count) const;

  /// Starts loading the window that begins at `Line` and `Step`. Without
  /// asynchronous copies, returns the variables to pass to `emitCommit`.
  Values emitFetch(KernelBuilder &B, Int Buffer, Int Line, Int Step) const;
  void emitCommit(KernelBuilder &B, Int Buffer,
                  llvm::ArrayRef<llvm::Value *> Fetched) const;
  /// A faster `emitFetch`, for a rectangular window with contiguous, aligned
  /// rows.
  Int emitCanCopyPairs(KernelBuilder &B, Position Origin) const;
  void emitPairCopies(KernelBuilder &B, Int Buffer, Position Origin) const;
  void emitWriteBack(KernelBuilder &B, Int Buffer, Int Line, Int Step) const;

  /// Closes a group of asynchronous copies, and waits until at most `Pending`
  /// groups are incomplete.
  static void emitWait(KernelBuilder &B, int Pending);

private:
  unsigned getBufferBytes() const;
  /// Returns the start of each group of `Length` elements that this thread
  /// copies.
  llvm::SmallVector<Position, 8> getThreadPositions(KernelBuilder &B,
                                                    int Length = 1) const;
  Position makePosition(Int Along, Int Across) const {
    return StepsAreContiguous ? Position{Across, Along}
                              : Position{Along, Across};
  }
  llvm::Value *getGlobalAddress(KernelBuilder &B, Position Origin,
                                Position Pos) const;
  /// Returns the byte distance between elements that are `Along` apart within a
  /// row and `Across` rows apart.
  Int emitByteDistance(KernelBuilder &B, Position Origin, int Along,
                       int Across) const;
  bool isAsynchronous(KernelBuilder &B) const;
  Int emitLastLine(KernelBuilder &B, Position Origin) const;
  Int emitIsProducer(KernelBuilder &B) const;
  /// Calls `Body` with the position and global address of each element that
  /// this thread copies, and whether it is used.
  void forEachElement(
      KernelBuilder &B, Position Origin,
      llvm::function_ref<void(Position, llvm::Value *, Int)> Body) const;

  isl::id Counter, StepId;
  /// The counter values at which some thread uses the element.
  isl::set Used;
  /// Set if a producer's addresses have a constant stride.
  std::optional<IntervalPredicate> UsedPredicate;
  int Lines, Steps, BufferCount, ProducerCount;
  ReadPattern Pattern;
  unsigned Offset, Width;
  /// Whether a row runs along the steps, in global and in shared memory.
  bool StepsAreContiguous, RowsHoldSteps;
  int RowLength;
};

} // namespace polylift

#endif

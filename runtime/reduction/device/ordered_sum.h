// A sum with the bits of the serial loop, in one cooperative launch.
//
// An unordered prefix sum estimates where each thread's chunk starts. Then, in
// rounds, each thread adds its chunk to that start to find its transfer
// function, and a scan that composes the functions gives better starts. The sum
// is done when every chunk starts exactly where the one before it ends. That
// usually takes two rounds, and in the second only the chunks that change
// binade are read again.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_ORDERED_SUM_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_ORDERED_SUM_H

#include "chunk_state.h"
#include "lookup_tables.h"
#include "scan.h"

union SharedMemory {
  TransposeTile Rows;
  ScanTrees<UnorderedSum> Totals;
  ScanTrees<TransferFunction> Functions;
  Batch<SUM_BATCH> Staging;
};

/// Device memory through which the blocks exchange their partial results.
struct Workspace {
  UnorderedSum *Totals;
  /// One set for even rounds and one for odd, which saves a barrier.
  TransferFunction *Functions;
  LookupTable *Tables;

  explicit Workspace(uint64_t Address)
      : Totals(getGlobal<UnorderedSum>(Address)),
        Functions(
            reinterpret_cast<TransferFunction *>(Totals + getBlockCount())),
        Tables(
            reinterpret_cast<LookupTable *>(Functions + 2 * getBlockCount())) {}
};
static_assert(sizeof(UnorderedSum) + 2 * sizeof(TransferFunction) +
                  sizeof(LookupTable) <=
              SUM_BLOCK_WORKSPACE);

inline SharedMemory &getSharedMemory() { return getShared<SharedMemory>(); }

/// Returns whether each block starts exactly where its predecessor ends.
inline bool formExactChain(const TransferFunction *Blocks, Real Initial) {
  unsigned I = getThreadIndex();
  return voteAllInBlock(I >= getBlockCount() ||
                        Blocks[I].isExactFrom(I ? Blocks[I - 1].End : Initial));
}

/// Long float sums deviate far from the estimate, and need a round or two for
/// each binade in which they do.
inline unsigned getMaxRoundCount(unsigned Count) {
  return 5 + 2 * (32 - __builtin_clz(Count >> 17 | 1));
}

/// Estimates the sum of this thread's chunk. Terms that will not stay in the
/// cache are only sampled, since another round costs less than reading them.
inline UnorderedSum estimateChunk(const ChunkLayout &Layout) {
  constexpr unsigned CachedRows = 4, SamplingStride = 16;
  unsigned Rows = Layout.Length / RowLength;
  unsigned RowStride = Rows > CachedRows ? SamplingStride : 1;
  unsigned Sampled = (Rows + RowStride - 1) / RowStride;
  Real Sum =
      addChunk(Layout, {{Identity, 0, 0, 0}}, getSharedMemory().Rows, RowStride)
          .Ends.Sums[0];
  return {Sum * (Real(Rows) / Real(Sampled))};
}

struct OrderedSum {
  Real Total;
  /// The exact sum before this thread's chunk if `IsThreadStart`, and otherwise
  /// before its block's.
  Real Start;
  bool IsThreadStart;
};

inline OrderedSum computeOrderedSum(const ChunkLayout &Layout, Real Initial,
                                    Workspace Memory, GridBarrier &Grid) {
  publishBlockNodes(getSharedMemory().Totals, estimateChunk(Layout),
                    Memory.Totals, Grid);
  Starts Prefix = findStarts(getSharedMemory().Totals, Initial);

  ChunkState Chunk(Prefix.ThreadStart.Sum);
  for (unsigned Round = getMaxRoundCount(Layout.Range.Count); Round; --Round) {
    Chunk.evaluate(Layout, Prefix.ThreadStart.IsFinal, getSharedMemory().Rows);
    TransferFunction *Blocks = Memory.Functions + Round % 2 * getBlockCount();
    publishBlockNodes(getSharedMemory().Functions, Chunk.Function, Blocks,
                      Grid);
    if (formExactChain(Blocks, Initial))
      return {Blocks[getBlockCount() - 1].End, Chunk.Function.Start, true};
    Prefix = findStarts(getSharedMemory().Functions, Initial);
    Chunk.setStart(Prefix.ThreadStart.Sum);
  }
  Real Total =
      sumWithLookupTables(Layout, Initial, Prefix.BlockStart, Memory.Tables,
                          Grid, getSharedMemory().Staging);
  return {Total, Prefix.BlockStart, false};
}

#endif

// Floating-point prefix sums with the bits of the serial loop. The ordered sum
// finds each chunk's exact start, from which its thread adds the chunk again.
#include "ordered_sum.h"

/// Returns the sum before this thread's chunk, by adding the block's earlier
/// chunks to \p Sum.
static Real addEarlierChunks(const ChunkLayout &Layout, Real Sum) {
  unsigned FirstChunk = getBlockIndex() * BlockSize;
  for (unsigned Chunk = 0; Chunk + 1 < BlockSize; ++Chunk)
    Sum = addCooperatively<BlockSize>(
        Layout.Range, Layout.getChunkBegin(FirstChunk + Chunk),
        Layout.getChunkBegin(FirstChunk + Chunk + 1), Sum,
        Chunk < getThreadIndex(), getSharedMemory().Staging);
  syncBlock();
  return Sum;
}

KERNEL sum(sum_arguments Arguments) {
  Real *Result = getGlobal<Real>(Arguments.sum);
  GridBarrier Grid(Arguments.barrier);
  ChunkLayout Layout({Arguments.terms, Arguments.factors, Arguments.count});
  OrderedSum Sum =
      computeOrderedSum(Layout, *Result, Workspace(Arguments.workspace), Grid);
  storePartialSums(Layout,
                   Sum.IsThreadStart ? Sum.Start
                                     : addEarlierChunks(Layout, Sum.Start),
                   getSharedMemory().Rows);
  if (getBlockIndex() == 0 && getThreadIndex() == 0)
    *Result = Sum.Total;
}

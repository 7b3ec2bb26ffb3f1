// Integer prefix sums: each thread adds its chunk, a scan of those totals gives
// the chunk's start, and the thread adds the chunk again.
#include "chunks.h"
#include "scan.h"

namespace {
union SharedMemory {
  TransposeTile Rows;
  ScanTrees<UnorderedSum> Totals;
};
} // namespace

KERNEL sum(sum_arguments Arguments) {
  Real *Result = getGlobal<Real>(Arguments.sum);
  Real Initial = *Result;
  GridBarrier Grid(Arguments.barrier);
  ChunkLayout Layout({Arguments.terms, 0, Arguments.count});
  SharedMemory &Shared = getShared<SharedMemory>();

  UnorderedSum Chunk{0};
  forEachRow(Layout, Shared.Rows, 1,
             [&](const Batch<RowLength> &Row, unsigned) {
               Chunk.Value = Row.addTo(Chunk.Value);
             });
  publishBlockNodes(Shared.Totals, Chunk,
                    getGlobal<UnorderedSum>(Arguments.workspace), Grid);
  Real End = storePartialSums(
      Layout, findStarts(Shared.Totals, Initial).ThreadStart.Sum, Shared.Rows);
  if (getBlockIndex() + 1 == getBlockCount() &&
      getThreadIndex() + 1 == BlockSize)
    *Result = End;
}

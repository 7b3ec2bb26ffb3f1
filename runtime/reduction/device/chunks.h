// Each thread owns a chunk of consecutive terms, which it reads in order.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_CHUNKS_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_CHUNKS_H

#include "terms.h"

/// A chunk is read a row at a time.
constexpr unsigned RowLength = SUM_ROW_LENGTH;

/// The distribution of the terms over the threads of the grid.
struct ChunkLayout {
  TermRange Range;
  /// Identity terms before the first, which align the rows to cache lines.
  unsigned LeadingPadding;
  unsigned Length;

  explicit ChunkLayout(TermRange Range)
      : Range(Range), LeadingPadding(Range.Terms / sizeof(Real) % RowLength) {
    unsigned TermsPerGridRow = getBlockCount() * BlockSize * RowLength;
    Length = (LeadingPadding + Range.Count + TermsPerGridRow - 1) /
             TermsPerGridRow * RowLength;
  }

  /// Returns the index of the first term of \p Chunk.
  unsigned getChunkBegin(unsigned Chunk) const {
    return min(max(Chunk * Length, LeadingPadding) - LeadingPadding,
               Range.Count);
  }
  unsigned getBlockBegin(unsigned Block) const {
    return getChunkBegin(Block * BlockSize);
  }
  /// Returns the distance between the terms that one lane loads for a row.
  unsigned getLoadStride() const { return WarpSize / RowLength * Length; }
};

/// One row for each thread, padded against bank conflicts.
struct TransposeTile {
  Real Rows[BlockSize][RowLength + 1];

  /// Neighbouring lanes load neighbouring terms. Returns the position of this
  /// lane's term \p Index.
  Real &getLoadedTerm(unsigned Index) {
    unsigned Lane = getThreadIndex() % WarpSize,
             FirstRow = getThreadIndex() - Lane + Lane / RowLength;
    return (Rows + FirstRow)[Index * (WarpSize / RowLength)][Lane % RowLength];
  }

  /// Gives each lane its own row.
  void transpose(Real (&Values)[RowLength]) {
    syncWarp();
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      getLoadedTerm(I) = Values[I];
    syncWarp();
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      Values[I] = Rows[getThreadIndex()][I];
  }

  /// The inverse of transpose.
  void transposeBack(Real (&Values)[RowLength]) {
    syncWarp();
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      Rows[getThreadIndex()][I] = Values[I];
    syncWarp();
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      Values[I] = getLoadedTerm(I);
  }
};

/// Calls \p Visit with one row in every \p RowStride of the thread's chunk, and
/// with the index of the first term that the thread loaded for it. All the
/// lanes of a warp must call this together.
template <typename Visitor>
void forEachRow(const ChunkLayout &Layout, TransposeTile &Staging,
                unsigned RowStride, Visitor Visit) {
  unsigned Lane = getThreadIndex() % WarpSize;
  unsigned FirstChunk =
      getBlockIndex() * BlockSize + getThreadIndex() - Lane + Lane / RowLength;
  unsigned First =
      FirstChunk * Layout.Length + Lane % RowLength - Layout.LeadingPadding;
  for (unsigned Done = 0; Done < Layout.Length; Done += RowStride * RowLength) {
    Batch<RowLength> Row =
        Layout.Range.load<RowLength>(First + Done, Layout.getLoadStride());
    Staging.transpose(Row.Terms);
    if (Fused)
      Staging.transpose(Row.Factors);
    Visit(Row, First + Done);
  }
}

/// Replaces each term of the thread's chunk with the partial sum that includes
/// it, starting from \p Sum. Returns the last.
inline Real storePartialSums(const ChunkLayout &Layout, Real Sum,
                             TransposeTile &Staging) {
  forEachRow(Layout, Staging, 1, [&](Batch<RowLength> &Row, unsigned First) {
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      Row.Terms[I] = Sum = accumulate(Sum, Row.Terms[I], Row.Factors[I]);
    Staging.transposeBack(Row.Terms);
#pragma unroll
    for (unsigned I = 0; I < RowLength; ++I)
      if (unsigned Index = First + I * Layout.getLoadStride();
          Index < Layout.Range.Count)
        getGlobal<Real>(Layout.Range.Terms)[Index] = Row.Terms[I];
  });
  return Sum;
}

#endif

// Packed triangular storage, as in `a[i*(i + 1)/2 + j]`: the offset is a
// quadratic function of a row index, plus an affine column.
#ifndef POLYLIFT_MODEL_PACKEDROWS_H
#define POLYLIFT_MODEL_PACKEDROWS_H

#include "Model/Delinearization.h"

namespace polylift {

struct PackedRows {
  /// The row and the column of each offset. Two offsets are equal exactly if
  /// both of these are.
  llvm::SmallVector<Affs, 4> Subscripts;
  /// The range of all the offsets, in elements.
  Interval Elements;
};

/// Returns nothing unless all `Offsets` access whole elements of one width in
/// packed rows that provably do not overlap.
std::optional<PackedRows> findPackedRows(llvm::ArrayRef<ByteOffset> Offsets,
                                         SymbolicEvaluator &Evaluator);

/// A packed array has the dimensions row, column and element. The first two
/// have stride zero, and serve dependence analysis. The body computes the last.
bool isPacked(const Array &A);

} // namespace polylift

#endif

#ifndef POLYLIFT_MODEL_DELINEARIZATION_H
#define POLYLIFT_MODEL_DELINEARIZATION_H

#include "Model/ControlFlow.h"

namespace polylift {

/// Strides and subscripts for which offset n is the sum over d of Strides[d] *
/// Subscripts[n][d].
struct Delinearization {
  /// In bytes. The last is the array's constant unit size.
  llvm::SmallVector<Polynomial, 4> Strides;
  /// Empty for an offset that these strides cannot express.
  llvm::SmallVector<llvm::SmallVector<Polynomial, 4>, 8> Subscripts;
};

struct ByteOffset {
  Polynomial Bytes;
  int64_t Width;
  isl::set Domain;
  /// The row sizes given by the types that the address's GEPs index.
  llvm::SmallVector<int64_t, 2> RowSizes;
  /// Other offsets bound this one, so it does not affect the choice of strides.
  bool IsRedundant = false;
};

/// Recovers an array's dimensions from the byte offsets of its accesses. With
/// `IsFlat`, the result has one dimension.
///
/// Any result is safe, because the runtime checks that distinct subscripts
/// address distinct bytes. The heuristics aim to make that check pass.
Delinearization delinearize(llvm::ArrayRef<ByteOffset> Offsets,
                            SymbolicEvaluator &Evaluator, bool IsFlat);

} // namespace polylift

#endif

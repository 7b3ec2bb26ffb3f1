// A double-precision matrix multiply instruction gives the same bits as an
// in-order chain of fused multiply-adds, so it can run a contraction whose body
// is one.
#ifndef POLYLIFT_CODEGEN_KERNEL_FMACHAIN_H
#define POLYLIFT_CODEGEN_KERNEL_FMACHAIN_H

#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

/// A loop body `Sum = fma(Row, Column, Sum)` in double precision, where `Row`
/// is the same along a row of threads and `Column` along a column.
struct FmaChain {
  const Statement *Stmt;
  const AccessStream *Sum;
  llvm::Value *Row, *Column;

  static std::optional<FmaChain> find(const Kernel &K);

  /// Computes `Row` or `Column` from the values of the operand streams.
  llvm::Value *emitFactor(
      KernelBuilder &B, const SerialLoop &Serial, llvm::Value *Factor,
      llvm::function_ref<llvm::Value *(const AccessStream &)> Operand) const;
};

} // namespace polylift

#endif

// Speculative division. The device's division ends in a branch to its slow
// path, so two divisions cannot overlap. This sequence has no branch: it
// computes a candidate quotient, and checks off the critical path that it is
// correctly rounded.
#ifndef POLYLIFT_CODEGEN_KERNEL_SPECULATIVEDIVISION_H
#define POLYLIFT_CODEGEN_KERNEL_SPECULATIVEDIVISION_H

#include "Target/TargetInfo.h"

namespace polylift {

struct SpeculativeQuotient {
  llvm::Value *Result;
  /// An i1 that is true only if `Result` is correctly rounded. It is false for
  /// infinities, NaNs and results near underflow, and rarely otherwise.
  llvm::Value *IsExact;
};

/// Returns true if `I` is a scalar `float` or `double` division.
bool isSpeculatableDivision(const llvm::Instruction &I);

SpeculativeQuotient emitSpeculativeDivision(llvm::IRBuilderBase &B,
                                            const TargetInfo &Target,
                                            llvm::Value *Dividend,
                                            llvm::Value *Divisor);

} // namespace polylift

#endif

// The operations that kernels may use, and their lowering to forms that
// preserve the host's results.
#ifndef POLYLIFT_MODEL_OPERATIONS_H
#define POLYLIFT_MODEL_OPERATIONS_H

#include "Model/MathCalls.h"

namespace polylift {

/// Rejects `I` if the device cannot execute it with the host's semantics.
llvm::Error checkOperation(const llvm::Instruction &I);

/// Returns true if `Callee` is a supported libm or libc function, or is defined
/// in the user's device source.
bool existsOnDevice(const llvm::Function &Callee);
/// Returns true if `I` calls a function of the user's device source.
bool callsDeviceSource(const llvm::Instruction &I);

/// Returns true if `I` is an optimization hint, which bodies omit.
bool isHint(const llvm::Instruction &I);

/// Returns true if `I` prints to standard error. Under a data-dependent
/// condition such a call is assumed to be rare, and is replaced by a bail-out.
bool isWarning(const llvm::Instruction &I);

/// Lowers the floating-point operations and library calls in `Body`, and sets
/// the region flags in `M.Flags` that they imply.
void lowerOperations(Model &M, llvm::Function &Body);

/// Returns the estimated cost of `I`, in simple operations.
double estimateCost(const llvm::Instruction &I);
/// Returns the estimated cost of one call of `Body`, in simple operations.
double estimateCost(llvm::Function &Body);

} // namespace polylift

#endif

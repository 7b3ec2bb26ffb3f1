// Kernels speculatively execute iterations that follow an error exit in program
// order. Their inputs may be invalid, but they must neither hang nor fault.
#ifndef POLYLIFT_MODEL_SPECULATION_H
#define POLYLIFT_MODEL_SPECULATION_H

#include "Model/Model.h"

namespace polylift {

/// The number of iterations between a thread's polls of the bail-out flag.
constexpr uint32_t PollingInterval = 1 << 10;

/// Makes each loop in `Body` with a data-dependent trip count bail out when
/// another thread has, or when it exceeds an iteration limit.
void boundDataDependentLoops(llvm::Function &Body);

/// Returns true if a wrong value could make `S` loop for ever, or access memory
/// outside its footprint.
bool needsValidValues(const Statement &S);

/// Returns `Address` if an access of `Bytes` at it is within the
/// `VariableBytes` at `Start`, and otherwise `Start`.
llvm::Value *clampAddress(llvm::IRBuilderBase &B, llvm::Value *Address,
                          uint64_t Bytes, llvm::Value *Start,
                          uint64_t VariableBytes);

} // namespace polylift

#endif

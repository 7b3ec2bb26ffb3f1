// Arrays that a loop iteration allocates and releases: variable-length arrays,
// and heap blocks.
#ifndef POLYLIFT_MODEL_GENERAL_ALLOCATIONS_H
#define POLYLIFT_MODEL_GENERAL_ALLOCATIONS_H

#include "Model/Evaluator.h"

namespace polylift {

/// Returns true if `I` is an `alloca`, saves or restores the stack pointer, or
/// allocates or frees a heap block that does not escape its function.
bool isScopedMemoryOperation(const llvm::Instruction &I);

/// Declares each such allocation in `Nest` as a variable of its loop. Fails if
/// one outlives its iteration, or if `Nest` frees other memory.
llvm::Error declareAllocations(const llvm::Loop &Nest,
                               const llvm::LoopInfo &Loops,
                               LoopInvariants &Invariants);

/// Returns true if `Root` is a heap block that is addressed only in `Nest`.
bool isHeapBlockLocalTo(const llvm::Value &Root, const llvm::Loop &Nest);

/// Returns the size in bytes of the variable or heap block that starts at
/// `Root`, if it is known.
std::optional<SymbolicValue> evaluateObjectSize(llvm::Value &Root,
                                                SymbolicEvaluator &Evaluator);

} // namespace polylift

#endif

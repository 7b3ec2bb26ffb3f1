#ifndef POLYLIFT_RESIDENCY_CALLINSTRUMENTATION_H
#define POLYLIFT_RESIDENCY_CALLINSTRUMENTATION_H

#include "Residency/Operations.h"

namespace llvm {
class CallBase;
} // namespace llvm

namespace polylift::residency {

class HookEmitter;
class PrivateMemory;

/// Inserts the hooks that \p Kind requires around \p I, an instruction of an
/// instrumented clone. AccessInstrumenter handles its accessed ranges.
void instrumentOperation(llvm::Instruction &I, OperationKind Kind,
                         HookEmitter &Runtime, PrivateMemory &Private);

/// If \p I is a memcpy, memmove or memset that may be worth running on the
/// device, replaces it by a hook and returns the hook. Otherwise returns null.
llvm::Instruction *replaceMemoryIntrinsic(llvm::Instruction &I,
                                          PrivateMemory &Private);

/// Returns the insertion point for code that runs after \p Call returns
/// normally. May split an edge.
llvm::Instruction *getInsertionPointAfter(llvm::CallBase &Call);

} // namespace polylift::residency

#endif

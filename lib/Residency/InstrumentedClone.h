// An instrumented clone is a version of a function that may run while data is
// resident on the device.
#ifndef POLYLIFT_RESIDENCY_INSTRUMENTEDCLONE_H
#define POLYLIFT_RESIDENCY_INSTRUMENTEDCLONE_H

#include "llvm/IR/Function.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace polylift::residency {

bool canInstrument(const llvm::Function &F);

/// Clones \p F without inserting hooks. \p ValueMap receives the mapping from
/// the values of \p F to those of the clone.
llvm::Function *cloneForInstrumentation(llvm::Function &F,
                                        llvm::ValueToValueMapTy &ValueMap);

/// Adds prefix data to \p F, from which the runtime finds \p Clone and whether
/// \p F is a signal handler that needs no write-back.
void publishClone(llvm::Function &F, llvm::Function &Clone, bool IsFlagHandler);

/// Removes the attributes that hooks and deferred write-backs invalidate.
llvm::AttributeList dropMemoryAttributes(llvm::LLVMContext &Context,
                                         llvm::AttributeList Attributes);

} // namespace polylift::residency

#endif

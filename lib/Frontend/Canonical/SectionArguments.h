// Fortran passes an array section, as in `call f(a(:, i))`, by its address if
// it is contiguous, and otherwise through a temporary array that the run-time
// library copies in and out. The canonical nest has only the first path, and
// bails out where the original would take the second. An invariant test moves
// to the guard.
#ifndef POLYLIFT_FRONTEND_CANONICAL_SECTIONARGUMENTS_H
#define POLYLIFT_FRONTEND_CANONICAL_SECTIONARGUMENTS_H

#include "Support/PassRunner.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace polylift {

/// Returns true if `I` tests or copies a section argument, or copies its
/// descriptor.
bool isSectionArgumentCall(const llvm::Instruction &I);

/// Returns the contiguity tests of the section arguments in `Nest`.
llvm::SmallVector<llvm::CallInst *> findSectionTests(const llvm::Loop &Nest);

/// Assumes that those tests succeed in `Copy`, to which `Copies` maps `Nest`.
void assumeContiguousSections(const llvm::Loop &Nest,
                              llvm::ValueToValueMapTy &Copies,
                              llvm::Function &Copy, PassRunner &Optimizer);

} // namespace polylift

#endif

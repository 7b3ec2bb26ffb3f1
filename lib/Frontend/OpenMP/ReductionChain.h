// Recognises an OpenMP reduction whose result does not depend on the team.
//
// Each thread initialises a private variable, updates it in its iterations, and
// combines it with the shared variable. The clause does not guarantee that the
// updates use its operator, or that the variable has no other uses.
#ifndef POLYLIFT_FRONTEND_OPENMP_REDUCTIONCHAIN_H
#define POLYLIFT_FRONTEND_OPENMP_REDUCTIONCHAIN_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace polylift {

/// A header phi and its transitive users, up to the final store.
using ReductionChain = llvm::SmallSetVector<llvm::Instruction *, 16>;

/// Returns the chain of \p Phi if all its updates use one associative operator.
std::optional<ReductionChain>
findReductionChain(llvm::PHINode &Phi, const llvm::Loop &WorksharingLoop);

/// Returns the loads outside \p WorksharingLoop on which the value operand of
/// \p Store depends.
llvm::SmallVector<const llvm::LoadInst *, 2>
findLoadsOutside(const llvm::StoreInst &Store,
                 const llvm::Loop &WorksharingLoop);

} // namespace polylift

#endif

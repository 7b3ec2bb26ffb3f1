// Keeps a variable in a register although its address escapes, as that of a
// loop index does when it is passed by reference elsewhere, or that of a buffer
// pointer in a struct. In memory it would carry a dependence, and subscripts
// that use it would depend on data.
#ifndef POLYLIFT_FRONTEND_CANONICAL_SCALARPROMOTION_H
#define POLYLIFT_FRONTEND_CANONICAL_SCALARPROMOTION_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace polylift {

struct PromotedVariable {
  /// Its address is `Base` plus `Offset` bytes. `Base` is defined outside the
  /// nest.
  llvm::Value *Base;
  int64_t Offset;
  llvm::Type *Type;
  /// The loads and stores of the original nest.
  llvm::SmallVector<llvm::Instruction *, 4> Accesses;
  /// The other accesses to invariant addresses that may overlap it.
  llvm::SmallVector<llvm::Instruction *, 4> PossibleAliases = {};
};

/// Returns the indices and pointers that `Nest` stores at an invariant address
/// and, apart from `PossibleAliases`, provably accesses in no other way.
llvm::SmallVector<PromotedVariable, 2>
findPromotableVariables(const llvm::Loop &Nest);

/// Makes the guard check that `Variable` has no aliases. `F` is the copy of its
/// nest, before any promotion.
void requireNoAliases(const PromotedVariable &Variable,
                      llvm::ValueToValueMapTy &Copies, llvm::Function &F);

/// Replaces the accesses of `Variable` in the copy `F` of its nest by SSA
/// values. Returns the value at the end of `Exit`.
llvm::Value *promoteVariable(const PromotedVariable &Variable,
                             llvm::ValueToValueMapTy &Copies, llvm::Function &F,
                             llvm::BasicBlock &Exit);

/// Loads `Variable`, or zero if its address is invalid.
llvm::Value *emitProbedLoad(const PromotedVariable &Variable,
                            llvm::Instruction *InsertBefore);

/// Stores `Final` to `Variable`. Memory that the nest may not have written is
/// written only if its value differs.
void emitFinalStore(const PromotedVariable &Variable, llvm::Value *Final,
                    llvm::Instruction *InsertBefore);

} // namespace polylift

#endif

#ifndef POLYLIFT_MODEL_REDUCTIONS_REDUCTIONS_H
#define POLYLIFT_MODEL_REDUCTIONS_REDUCTIONS_H

#include "Model/Model.h"

namespace polylift {

/// Finds the associative reductions and ordered sums in the body of `S`.
/// Updates at computed addresses become scattered sums, or atomics for
/// integers.
void findReductions(Statement &S);

/// Reassociates chains of min/max selects in `S` so that each compares its
/// accumulator once.
void reassociateMinMaxChains(Model &M, Statement &S);

/// Finds the arg-min/max and last-value reductions in the body of `S`.
void findArgMinMaxReductions(Statement &S);

/// A read-modify-write of one element: a single load and a single store.
struct Update {
  Reduction::Variable Accesses;
  llvm::LoadInst *Load;
  llvm::StoreInst *Store;
};
llvm::SmallVector<Update, 2> findUpdates(const Statement &S);

/// Matches `x op= y` at access `Write`, with no other store between its load
/// and its store.
std::optional<Update> findSingleStepUpdate(const Statement &S, unsigned Write);

/// Outputs the address of `Store` as the target of `R`.
void emitTargetOutput(const Statement &S, const Reduction &R,
                      llvm::StoreInst *Store);

/// Stores `V` to `Slot` of the reduction output before `InsertBefore`, and
/// `Default` on entry to the body.
void emitReductionOutput(const Statement &S, unsigned Slot, llvm::Value *V,
                         llvm::Constant *Default,
                         llvm::Instruction *InsertBefore);

/// Clones the tree of selects and phis at `Root` whose nodes satisfy
/// `IsInTree`, replacing each leaf `V` with `MapLeaf(V)`.
llvm::Value *
cloneSelectTree(llvm::Value *Root,
                llvm::function_ref<bool(llvm::Value *)> IsInTree,
                llvm::function_ref<llvm::Value *(llvm::Value *)> MapLeaf);

} // namespace polylift

#endif

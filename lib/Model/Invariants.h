#ifndef POLYLIFT_MODEL_INVARIANTS_H
#define POLYLIFT_MODEL_INVARIANTS_H

#include "Model/Model.h"
#include <functional>

namespace polylift {

/// Returns the operand of `V` if it is a single-input phi, otherwise null.
llvm::Value *getLcssaOperand(llvm::Value *V);

/// Finds the values that the host can compute once, before the nest.
///
/// A load from an invariant address is invariant unless the nest has an
/// overlapping store through the same root pointer. That is optimistic: the
/// runtime checks the address against every written range.
class LoopInvariants {
public:
  explicit LoopInvariants(Model &M);

  bool contains(llvm::Value *V);
  /// Returns the canonical value among the invariants that equal `V`.
  llvm::Value *getRepresentative(llvm::Value *V);
  /// Returns the base pointer from which `Pointer` is derived.
  llvm::Value *getRootPointer(llvm::Value *Pointer);
  /// Returns the loop depth at which `Root` is declared, or 0 outside the nest.
  unsigned getDeclaredDepth(const llvm::Value *Root) const {
    return DeclaredDepths.lookup(Root);
  }
  void setDeclaredDepth(const llvm::Value *Variable, unsigned Depth) {
    DeclaredDepths[Variable] = Depth;
  }

  /// Returns the parameters for which a block must execute; null if unknown.
  std::function<isl::set(const llvm::BasicBlock *)> GetExecutionContext;

private:
  bool computeInvariance(llvm::Instruction &I);
  bool isOverwritten(llvm::LoadInst &Load);
  void addPreload(llvm::LoadInst &Load);

  Model &M;
  llvm::SmallVector<llvm::StoreInst *, 8> Stores;
  /// `Stores` by the representative of their root pointer. Filled on demand.
  llvm::DenseMap<llvm::Value *, llvm::SmallVector<llvm::StoreInst *, 4>>
      StoresByRoot;
  llvm::DenseMap<const llvm::Value *, unsigned> DeclaredDepths;
  llvm::DenseMap<llvm::Value *, bool> InvarianceCache;
  llvm::DenseMap<llvm::Value *, llvm::Value *> ValueNumbers;
  llvm::SmallVector<llvm::Instruction *, 16> UniqueExpressions;
};

} // namespace polylift

#endif

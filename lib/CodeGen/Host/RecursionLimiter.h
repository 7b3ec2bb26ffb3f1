// A guard enlarges its function's stack frame, and recursion multiplies the
// growth. A function that may recurse therefore keeps a baseline clone without
// regions, and calls it when the runtime reports a deep recursion.
#ifndef POLYLIFT_CODEGEN_HOST_RECURSIONLIMITER_H
#define POLYLIFT_CODEGEN_HOST_RECURSIONLIMITER_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace polylift {

class RecursionLimiter {
public:
  explicit RecursionLimiter(llvm::Module &Program);

  /// Returns true if \p F may call itself, within this module or through
  /// another.
  bool mayRecurse(const llvm::Function &F) const {
    return InCycle.contains(&F) || MayBeReentered.contains(&F);
  }
  /// Clones \p F if it may be part of a recursion. Must be called before a
  /// region is inserted in \p F.
  void saveBaseline(llvm::Function &F);
  /// Makes each recursive function call its baseline clone in a deep recursion.
  void insertDepthChecks();

private:
  using FunctionSet = llvm::SetVector<llvm::Function *>;
  FunctionSet findGuardedFunctions() const;

  llvm::DenseSet<const llvm::Function *> InCycle, CalledFromCycle,
      MayBeReentered;
  llvm::MapVector<llvm::Function *, llvm::Function *> Baselines;
};

} // namespace polylift

#endif

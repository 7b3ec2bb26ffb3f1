#ifndef POLYLIFT_CROSSFILE_DEFERREDLOOPS_H
#define POLYLIFT_CROSSFILE_DEFERREDLOOPS_H

#include "Frontend/UnsupportedCalls.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace polylift {

/// Finds the code whose only unsupported calls are of functions that another
/// file of the program may define. Such a loop is deferred to the link step.
class ExternalCallFinder {
public:
  explicit ExternalCallFinder(const llvm::Module &Program);

  /// Returns the calls that defer \p L, or none if it is not deferred.
  llvm::SmallVector<const llvm::CallBase *> findInLoop(const llvm::Loop &L);
  /// Returns the external calls of \p F, unless it has other unsupported ones.
  std::optional<llvm::SmallVector<const llvm::CallBase *>>
  findInFunction(const llvm::Function &F);

private:
  using Query = llvm::function_ref<bool(UnsupportedCallFinder &)>;
  std::optional<llvm::SmallVector<const llvm::CallBase *>>
  collectCalls(Query HasUnsupportedCall);
  bool isExternalCall(const llvm::CallBase &Call) const;

  llvm::TargetLibraryInfoImpl LibraryTable;
  llvm::TargetLibraryInfo Libraries;
  UnsupportedCallFinder OtherCalls;
};

} // namespace polylift

#endif

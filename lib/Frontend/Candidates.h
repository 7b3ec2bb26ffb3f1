// Inexpensive checks that reject a function or a loop before it is modelled.
#ifndef POLYLIFT_FRONTEND_CANDIDATES_H
#define POLYLIFT_FRONTEND_CANDIDATES_H

#include "CrossFile/DeferredLoops.h"
#include "Frontend/UnsupportedCalls.h"
#include "Support/RejectReason.h"
#include <optional>

namespace polylift {

/// Returns true if \p L is the CPU fallback of an already offloaded nest.
bool isFallbackLoop(const llvm::Loop &L);

/// Returns the reason for rejecting \p F if it is annotated `polylift_cpu`.
std::optional<RejectReason> checkAnnotation(const llvm::Function &F);

/// Each check returns the reason for rejecting its argument, if there is one.
class CandidateFilter {
public:
  CandidateFilter(llvm::Module &Program, UnsupportedCallFinder &Calls);

  /// The reason applies to all the \p Loops of \p F.
  std::optional<RejectReason> checkFunction(const llvm::Function &F,
                                            const llvm::LoopInfo &Loops) const;
  /// The reason applies to \p L and its inner loops.
  std::optional<RejectReason> checkIntensity(const llvm::Loop &L) const;
  /// The reason applies to \p L only.
  std::optional<RejectReason> checkCalls(const llvm::Loop &L) const;

  /// Returns true if any of \p Loops, at any depth, passes the loop checks.
  bool hasCandidate(const llvm::LoopInfo &Loops) const;

private:
  UnsupportedCallFinder &Calls;
  /// Null unless the link step will try the deferred loops again.
  std::unique_ptr<ExternalCallFinder> ExternalCalls;
  bool OffloadsLowIntensityLoops;
  llvm::SmallPtrSet<const llvm::Function *, 4> InlinableIntoFma;
};

} // namespace polylift

#endif

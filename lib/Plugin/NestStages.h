#ifndef POLYLIFT_PLUGIN_NESTSTAGES_H
#define POLYLIFT_PLUGIN_NESTSTAGES_H

#include "CodeGen/Host/Guard.h"
#include "Schedule/FallbackRegions.h"
#include "Support/PassRunner.h"
#include "llvm/IR/Dominators.h"

namespace polylift {

struct OffloadedNest {
  std::string Summary;
  /// The polylift_outcome with which the original loop is entered.
  llvm::PHINode *Outcome;
  /// The general tier modelled the nest.
  bool IsGeneral;
  FallbackRegions Fallback;
};

/// The loops whose exact analysis has exceeded the isl work limit.
using OverLimitLoops = llvm::SmallPtrSet<const llvm::Loop *, 4>;

/// Runs every stage on the prepared \p Nest. Returns a RejectReason, and leaves
/// \p Nest unchanged, if a stage fails. \p Flags are additional
/// polylift_region_flags.
llvm::Expected<OffloadedNest>
offloadNest(llvm::Loop &Nest, llvm::LoopInfo &Loops,
            llvm::DominatorTree &Dominators, PassRunner &Optimizer,
            const NestSource &Source, unsigned Flags,
            OverLimitLoops &OverLimit);

} // namespace polylift

#endif

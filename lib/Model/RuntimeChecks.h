// Chooses how a nest's inspected accesses are bounded, and how a loop that they
// keep from being provably parallel is checked at run time.
//
// Kernels normally check each such access against a likely range, and record
// the accesses that may conflict. The host's inspector is used where only a
// walk gives the answer: for row pointers, level sets and annotated loops.
#ifndef POLYLIFT_MODEL_RUNTIMECHECKS_H
#define POLYLIFT_MODEL_RUNTIMECHECKS_H

#include "Model/Model.h"
#include "Support/PassRunner.h"

namespace polylift {

/// Returns true if the nest of `M`, which has been rejected, may be accepted
/// under POLYLIFT_ASSUMES_INDEPENDENCE.
bool mayBenefitFromSpeculation(const Model &M);

/// Returns true if `M` assumes that iterations of its outermost loop do not
/// conflict in `Target`, because no other mechanism orders those accesses.
bool isSpeculated(Model &M, const Array &Target);

/// Returns true if no affine function bounds the elements that `A` accesses.
bool isUnbounded(const Access &A);

/// Builds the inspectors or prepares the kernels' checks, and sets the flags
/// that say which. The dependences must be final.
llvm::Error chooseRuntimeChecks(Model &M, PassRunner &Optimizer);

/// Returns true if kernels check `A`, an access of `S`, against a range.
bool isCheckedOnDevice(const Model &M, const Statement &S, const Access &A);

/// Returns the one footprint for the checked accesses of `Target`, which must
/// have an inspected one.
Footprint getCheckedFootprint(Model &M, const Array &Target);

} // namespace polylift

#endif

// Regions that run in place of one that has failed a run-time check.
#ifndef POLYLIFT_SCHEDULE_FALLBACKREGIONS_H
#define POLYLIFT_SCHEDULE_FALLBACKREGIONS_H

#include "Schedule/Plan.h"

namespace polylift {

enum class FallbackRegions {
  None,
  /// One for each nest in the loop.
  InnerNests,
  /// A second plan for a single loop, from `snapshotOverlappingRanges`.
  SameNest,
};

/// Returns the regions that may pass their checks where those of `M` fail, if
/// that is likely enough to pay for compiling them.
FallbackRegions chooseFallbackRegions(Model &M, const Plan &P);

/// Makes `a[i] = a[i + n]` read from a snapshot, under the assumption that it
/// reads nothing that it has written. Returns false if that does not apply.
bool snapshotOverlappingRanges(Model &M);

} // namespace polylift

#endif

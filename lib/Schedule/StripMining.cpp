// A recurrence with a long distance, such as `a[i] = a[i - 1000] + b[i]`, is
// parallel within each strip of that many iterations.
#include "Schedule/Transforms.h"

using namespace llvm;

namespace polylift {

Affs findStrips(const DependenceGraph &G) {
  constexpr int64_t MinStripLength = 2 * MaxShortTripCount;
  std::optional<int64_t> Length;
  for (const DependenceEdge &E : G.Edges) {
    isl::set Distances = E.Pairs.deltas().lower_bound_si(isl::dim::set, 0, 1);
    if (isEmpty(Distances))
      continue;
    int64_t Shortest =
        -getMaximum(getBounds(Distances, 0).First.neg()).value_or(0);
    Length = std::min(Length.value_or(INT64_MAX), Shortest);
  }
  if (!Length || *Length < MinStripLength)
    return {};
  Affs Time;
  for (const StatementSlice &P : G.Slices)
    Time.push_back(getDimension(P.Domain, 0).scale_down(*Length).floor());
  return Time;
}

} // namespace polylift

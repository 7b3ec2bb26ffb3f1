// Predicts the bytes of the accesses that kernels check against a range, and
// extends the prediction after a miss. A wrong prediction only costs a retry.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_LIKELY_RANGES_H
#define POLYLIFT_RUNTIME_FOOTPRINT_LIKELY_RANGES_H

#include "footprint/footprint.h"

// A region's predictions. Zero-initialised before its first invocation.
struct likely_ranges {
  struct access_prediction *accesses; // One for each access.
};

// Starts an invocation: forgets the misses of the previous one.
void likely_ranges_predict(struct likely_ranges *ranges,
                           const struct footprint *footprint);

// Fills in the inspected accesses of `footprint`. Predicted bytes that would
// fail an overlap check are left out, unless a kernel has missed them.
void likely_ranges_apply(struct likely_ranges *ranges,
                         struct footprint *footprint);

// Adds `missed`, the hull of the misses of the access with index `access`.
// Returns false if no valid access can have caused them.
bool likely_ranges_extend(struct likely_ranges *ranges,
                          const struct footprint *footprint, size_t access,
                          struct interval missed);

// Checks that no inspected access overlaps a write to another array.
bool likely_ranges_check_overlap(const struct footprint *footprint);

#endif

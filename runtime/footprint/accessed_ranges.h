// What an inspector reports through polylift_record_range: for each access, the
// hull of its bytes in each row.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_ACCESSED_RANGES_H
#define POLYLIFT_RUNTIME_FOOTPRINT_ACCESSED_RANGES_H

#include "footprint/conflicts.h"
#include "footprint/level_sets.h"
#include "polylift/abi.h"
#include "support/intervals.h"

// Fixed, so that the result does not depend on the number of threads.
enum { INSPECTOR_SLICE_COUNT = 24 };

struct accessed_ranges {
  const struct polylift_region *region;
  struct polylift_inspection *slices[INSPECTOR_SLICE_COUNT];
  // The records go to `logs` under POLYLIFT_LEVEL_SETS, and otherwise here.
  struct conflicts conflicts;
  struct access_log logs[INSPECTOR_SLICE_COUNT];
};

// Runs the region's inspector, on several threads if the nest is large. Fails
// if it rejects the invocation, an address is out of range, rows overlap where
// that is forbidden, or iterations conflict. The caller must call
// accessed_ranges_destroy in either case.
bool accessed_ranges_find(struct accessed_ranges *ranges,
                          const struct polylift_region *region,
                          const struct polylift_invocation *descriptor);

// Runs the inspector on the loop's first iterations, and fails if they
// conflict.
bool accessed_ranges_sample(const struct polylift_region *region,
                            const struct polylift_invocation *descriptor);

// Adds the bytes of the access with index `access` to `bytes`.
void accessed_ranges_collect(const struct accessed_ranges *ranges,
                             uint32_t access, struct intervals *bytes);

// Returns how many calls the inspector made to record accesses.
uint64_t accessed_ranges_destroy(struct accessed_ranges *ranges);

#endif

// The bytes that one invocation accesses, and the overlap checks on them.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_FOOTPRINT_H
#define POLYLIFT_RUNTIME_FOOTPRINT_FOOTPRINT_H

#include "footprint/level_sets.h"
#include "footprint/strided_range.h"

// The bytes of one access.
struct access_range {
  const struct polylift_access *access;
  struct strided_range bytes; // Only the hull, for an inspected access.
  // The inspector's ranges, and the same with small gaps filled. Null unless
  // the access has been inspected.
  const struct intervals *inspected;
  const struct intervals *coalesced;
};

struct footprint {
  const struct polylift_region *region;
  const struct polylift_invocation *descriptor;
  struct access_range *ranges; // One for each access.
  size_t count;
  size_t capacity;
  const struct level_sets *levels; // Null unless an inspector has found them.
};

// Shorter gaps cost less to copy than to skip.
#define MIN_SKIPPED_GAP 65536

#define FOR_EACH_ACCESS_RANGE(range, footprint)                                \
  for (struct access_range *range = (footprint)->ranges;                       \
       (range) && (range) != (footprint)->ranges + (footprint)->count;         \
       (range)++)

static inline bool access_is_write(const struct polylift_access *access) {
  return access->kind == POLYLIFT_WRITE || access->kind == POLYLIFT_MAY_WRITE;
}

static inline bool access_is_inspected(const struct polylift_access *access) {
  return access->flags & POLYLIFT_INSPECTED;
}

static inline bool access_range_is_empty(const struct access_range *range) {
  return range->bytes.hull.begin == range->bytes.hull.end;
}

static inline const char *get_array_name(const struct footprint *footprint,
                                         const struct access_range *range) {
  return footprint->region->arrays[range->access->array].name;
}

// Returns false only if the ranges are disjoint.
bool access_ranges_may_overlap(const struct access_range *a,
                               const struct access_range *b);

// Computes the bytes of each box. Inspected accesses start empty.
bool footprint_compute(struct footprint *footprint,
                       const struct polylift_region *region,
                       const struct polylift_invocation *descriptor);

// The value is the number of inspected accesses in a pair.
enum access_pairs { BOX_PAIRS, MIXED_PAIRS, INSPECTED_PAIRS };

// Checks that no write overlaps an access to another array, among `pairs`.
bool footprint_check_overlap(const struct footprint *footprint,
                             enum access_pairs pairs);

// Checks that different subscripts address different bytes, in the arrays that
// require it.
bool footprint_check_self_overlap(const struct footprint *footprint);

// Sets last_error for two accesses that overlap, and returns false.
bool set_array_overlap_error(const struct footprint *footprint,
                             const struct access_range *a,
                             const struct access_range *b);

// Sets last_error for an array outside the address space, and returns false.
bool set_address_overflow_error(const char *array_name);

#endif

// The bytes of one box: blocks of equal size, repeated at constant strides.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_STRIDED_RANGE_H
#define POLYLIFT_RUNTIME_FOOTPRINT_STRIDED_RANGE_H

#include "polylift/abi.h"
#include "support/intervals.h"

// One past the highest host address that the device's windows can map.
#define ADDRESS_LIMIT ((uint64_t)POLYLIFT_WINDOW_COUNT << POLYLIFT_WINDOW_SHIFT)

struct dimension {
  uint64_t count;  // At least two.
  uint64_t stride; // More than block_bytes.
};

struct strided_range {
  struct interval hull; // Empty if the range is.
  uint64_t block_bytes;
  uint32_t rank; // Zero if the range is contiguous.
  // Whether each stride is at least the extent of the dimensions inside it.
  bool is_nested;
  struct dimension dimensions[POLYLIFT_MAX_RANK]; // By increasing stride.
};

bool box_is_empty(const struct polylift_box *box, uint32_t rank);

// Returns false, without setting last_error, if the box extends outside the
// address space.
bool strided_range_from_box(struct strided_range *range,
                            const struct polylift_layout *layout,
                            const struct polylift_box *box, uint32_t rank,
                            uint32_t width);

struct strided_range strided_range_from_interval(struct interval interval);

bool strided_ranges_equal(const struct strided_range *a,
                          const struct strided_range *b);

// Returns false only if the ranges are disjoint. Exact for nested ranges with
// equal strides.
bool strided_ranges_may_overlap(const struct strided_range *a,
                                const struct strided_range *b);

// Returns an upper bound on the longest gap within the hull.
uint64_t strided_range_get_max_gap(const struct strided_range *range);

// Adds the bytes of `range` to `set`, with every gap shorter than `min_gap`.
void strided_range_add_to(struct intervals *set,
                          const struct strided_range *range, uint64_t min_gap);

// Stores the bytes of a nested `range` that lie in `window` at their host
// addresses. `values` holds all of `window`.
void strided_range_store(const struct strided_range *range,
                         struct interval window, const char *values);

#endif

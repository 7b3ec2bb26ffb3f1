// Partitions the iterations of a loop into levels, from the accesses that its
// inspector records. The iterations of one level do not conflict, and running
// the levels in order preserves every dependence.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_LEVEL_SETS_H
#define POLYLIFT_RUNTIME_FOOTPRINT_LEVEL_SETS_H

#include "support/intervals.h"

// The accesses that one slice of an inspector has recorded.
struct access_log {
  uint64_t *entries;
  size_t count;
  size_t capacity;
  uint64_t iteration; // Of the last entry.
};

struct level_sets {
  uint32_t *table; // As polylift_invocation.device_levels describes it.
  size_t level_count;
  size_t iteration_count;
};

// `scope` identifies the array, and `element` is an address within it divided
// by the element size.
void access_log_add(struct access_log *log, uint64_t scope, uint64_t iteration,
                    uint64_t element, bool is_write);

// Fails if the levels would be too small to run in parallel. The caller frees
// `table`.
bool level_sets_compute(struct level_sets *levels,
                        const struct access_log *logs, size_t log_count);

static inline struct interval
level_sets_get_bytes(const struct level_sets *levels) {
  return (struct interval){(uintptr_t)levels->table,
                           (uintptr_t)(levels->table + levels->level_count + 1 +
                                       levels->iteration_count)};
}

#endif

// Which bytes of the dirty ranges the device has really written. A write-back
// stores only those, since the gaps may belong to other objects or threads.
#ifndef POLYLIFT_RUNTIME_COHERENCE_WRITE_LOG_H
#define POLYLIFT_RUNTIME_COHERENCE_WRITE_LOG_H

#include "footprint/working_set.h"

struct strided_write {
  struct strided_range range;
  struct intervals pending; // The subset of its hull that is still dirty.
};

struct write_log {
  struct intervals overwritten; // Every byte was written.
  struct intervals shadowed;    // Those that differ from the shadow copy were.
  struct strided_write strided[MAX_STRIDED_WRITES];
  size_t strided_count;
};

// `set` must have been computed against this log.
void write_log_add(struct write_log *log, const struct working_set *set);

// Removes `ranges`, which are about to be removed from `dirty`.
void write_log_remove(struct write_log *log, const struct intervals *ranges,
                      const struct intervals *dirty);

// Stores the written bytes of `range` in host memory. `values` is the device's
// copy of `range`, and `shadow` its shadow copy or null.
void write_log_store(const struct write_log *log, struct interval range,
                     const char *values, const char *shadow);

#endif

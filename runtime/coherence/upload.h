// Makes a working set resident before work on the device, and records that
// work's writes afterwards.
#ifndef POLYLIFT_RUNTIME_COHERENCE_UPLOAD_H
#define POLYLIFT_RUNTIME_COHERENCE_UPLOAD_H

#include "coherence/coherence.h"
#include "trace/statistics.h"

// Maps `set`, uploads its inputs that are not valid, and makes its shadow
// copies. `region` is charged for the upload, and may be null.
bool coherence_prepare(struct device_context *device,
                       const struct working_set *set,
                       struct region_statistics *region);

// Records the writes of an invocation whose kernels have all been queued.
void coherence_commit(struct device_context *device,
                      const struct working_set *set, bool may_set_errno);

// Writes back and invalidates what `set` accesses in shared mappings.
void coherence_release_shared(struct device_context *device,
                              const struct working_set *set);

// For work outside a region: commits, invalidates dependent inspection results,
// releases shared mappings and publishes.
void coherence_commit_ranges(struct device_context *device,
                             const struct working_set *set);

// What the functions above do to the device's tracker, for a simulated one.
void coherence_simulate_work(struct coherence_tracker *tracker,
                             const struct working_set *set);

#endif

// Recovery from a shortage of device memory.
#ifndef POLYLIFT_RUNTIME_COHERENCE_EVICTION_H
#define POLYLIFT_RUNTIME_COHERENCE_EVICTION_H

#include "coherence/coherence.h"

// An operation that allocates device memory.
struct allocation_request {
  // `was_evicted` says that all copies and inspection results have been dropped
  // since the previous attempt.
  bool (*attempt)(struct device_context *device, void *argument,
                  bool was_evicted);
  void *argument;
  // The ranges that the caller needs; may be null.
  const struct working_set *working_set;
  // The scratch buffers below this index belong to an invocation that is under
  // way. If it is nonzero, the copies are in use too, and cannot be evicted.
  size_t live_scratch_count;
};

// Calls request->attempt. While that runs out of device memory, frees more and
// calls it again: first the memory that nothing uses, then, after a write-back,
// all of it. Memory whose address the program or an invocation holds is never
// freed.
bool retry_on_out_of_memory(struct device_context *device,
                            const struct allocation_request *request);

// Writes everything back, and frees all device memory. Returns false if the
// copies are pinned or the device has failed.
bool evict_all(struct device_context *device);

#endif

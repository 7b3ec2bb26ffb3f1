// Everything between a region's request and its first launch: the run-time
// checks, the decision, the JIT and the upload.
#ifndef POLYLIFT_RUNTIME_EXECUTION_PREPARE_OFFLOAD_H
#define POLYLIFT_RUNTIME_EXECUTION_PREPARE_OFFLOAD_H

#include "execution/invocation.h"
#include "policy/placement.h"

// Fills in the footprint and the working set. If the target is the device, also
// pushes an NVTX range.
struct decision prepare_offload(struct invocation *invocation);

// Handles the device failure in last_error: writes all data back, and disables
// the region or the device if a retry would fail again. Returns the rejection
// to report.
struct rejection recover_from_failure(const struct invocation *invocation);

// Repeats the checks and the upload after a rollback, with the extended ranges.
struct decision prepare_retry(struct invocation *invocation);

#endif

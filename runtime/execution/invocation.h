// One execution of a region, from polylift_begin_invocation to
// polylift_end_invocation. Its thread holds the runtime lock throughout.
#ifndef POLYLIFT_RUNTIME_EXECUTION_INVOCATION_H
#define POLYLIFT_RUNTIME_EXECUTION_INVOCATION_H

#include "footprint/working_set.h"
#include "region/region.h"

enum invocation_phase {
  PHASE_IDLE,
  PHASE_DRY_RUN,  // Device operations do nothing.
  PHASE_PREPARED, // The working set is resident and unmodified.
  PHASE_LAUNCHED,
};

// A device context has one, and reuses its allocations.
struct invocation {
  struct device_context *device;
  struct polylift_region *region;
  struct region_state *state;
  struct polylift_invocation *descriptor;
  struct footprint footprint;
  struct working_set working_set;

  enum invocation_phase phase;
  bool needs_inspection; // The footprint lacks the inspected accesses.
  bool is_speculative;   // Its inspected accesses have only likely ranges.
  bool is_synchronous;   // Its end waits for the kernels.
  bool may_bail_out;     // It keeps a backup for rollback.
  bool may_time_out;     // The watchdog may terminate its kernels.
  bool has_failed;       // last_error has the cause until the invocation ends.
  bool has_bailed_out;   // As of the latest poll.
  unsigned retry_count;
  uint64_t step_count;
  size_t scratch_count;
  double start_time; // Set only if it may time out.
};

// `descriptor` must belong to an invocation that is under way.
static inline struct invocation *
get_invocation(const struct polylift_invocation *descriptor) {
  return descriptor->state;
}

#endif

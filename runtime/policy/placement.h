// Decides where an invocation runs under POLYLIFT_OFFLOAD=auto.
#ifndef POLYLIFT_RUNTIME_POLICY_PLACEMENT_H
#define POLYLIFT_RUNTIME_POLICY_PLACEMENT_H

#include "policy/cost.h"

enum execution_target { TARGET_CPU, TARGET_DRY_RUN, TARGET_DEVICE };

struct decision {
  enum execution_target target;
  struct rejection rejection; // Unless the target is the device.
};

#define OFFLOAD_DECISION ((struct decision){TARGET_DEVICE, NO_REJECTION})

static inline struct decision decide_for_cpu(struct rejection rejection) {
  return (struct decision){TARGET_CPU, rejection};
}

struct offload_candidate {
  struct device_context *device;
  struct region_state *region;
  const struct polylift_cost *cost;
  struct time_estimate time;
  // Only placement_decide uses these.
  const struct working_set *working_set;
  bool needs_inspection; // The working set lacks the inspected accesses.
};

// Initialises the device's policy state, and with it its coherence state.
void placement_init(struct device_context *device);

// A cheap test before the footprint is computed. Returns NO_REJECTION if the
// candidate needs placement_decide.
struct rejection placement_screen(const struct offload_candidate *candidate);

// The region must have its module.
struct decision placement_decide(const struct offload_candidate *candidate);

// Records that an invocation could not run on the device after all.
void placement_record_failure(struct device_context *device,
                              const struct region_state *region);

#endif

// A GPU that drives a display terminates any kernel that runs for a few
// seconds, and loses its memory contents.
#ifndef POLYLIFT_RUNTIME_POLICY_WATCHDOG_H
#define POLYLIFT_RUNTIME_POLICY_WATCHDOG_H

#include "region/region.h"

enum timeout_risk {
  TIMEOUT_IMPOSSIBLE,
  // The host's data must be current, so that the CPU can take over.
  TIMEOUT_POSSIBLE,
  TIMEOUT_LIKELY,
};

// The device must be open, as for watchdog_get_step_limit.
enum timeout_risk watchdog_assess_risk(const struct device_context *device,
                                       const struct region_state *region,
                                       const struct polylift_cost *cost);

// Records how long an invocation with TIMEOUT_POSSIBLE took.
void watchdog_record_duration(struct region_state *region,
                              const struct polylift_cost *cost, double seconds);

// See polylift_get_step_limit.
uint64_t watchdog_get_step_limit(const struct device_context *device);

#endif

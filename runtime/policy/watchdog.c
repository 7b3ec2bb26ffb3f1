#include "policy/watchdog.h"

#include "policy/cost.h"
#include "policy/group.h"

// Watchdogs allow a kernel two seconds or more. An estimate may be ten times
// too low, and the trip counts of a measured invocation may grow a hundredfold.
#define MAX_LAUNCH_SECONDS 1.0
#define SAFE_ESTIMATED_SECONDS 0.2
#define SAFE_MEASURED_SECONDS 0.02

static bool is_measured_as_safe(const struct region_state *region,
                                const struct polylift_cost *cost) {
  double seconds =
      region->history ? region->history->seconds_per_operation * cost->work : 0;
  return seconds > 0 && seconds < SAFE_MEASURED_SECONDS;
}

enum timeout_risk watchdog_assess_risk(const struct device_context *device,
                                       const struct region_state *region,
                                       const struct polylift_cost *cost) {
  if (!device->properties.has_watchdog)
    return TIMEOUT_IMPOSSIBLE;
  double seconds =
      estimate_execution(&device->policy->throughput, region, cost, false)
          .device;
  if (seconds > MAX_LAUNCH_SECONDS * MAX(cost->launches, 1))
    return TIMEOUT_LIKELY;
  bool is_unknown = (region->flags & POLYLIFT_UNCOUNTED_LOOPS) &&
                    !is_measured_as_safe(region, cost);
  return is_unknown || seconds > SAFE_ESTIMATED_SECONDS ? TIMEOUT_POSSIBLE
                                                        : TIMEOUT_IMPOSSIBLE;
}

void watchdog_record_duration(struct region_state *region,
                              const struct polylift_cost *cost,
                              double seconds) {
  get_region_history(region)->seconds_per_operation =
      seconds / MAX(cost->work, 1);
}

uint64_t watchdog_get_step_limit(const struct device_context *device) {
  return device->properties.has_watchdog ? 16 : 4096;
}

#include "policy/dry_run.h"

#include "policy/cost.h"
#include "support/mappings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 6 };

static void add_transfer_cost(struct dry_run *dry_run, double seconds,
                              const char *cause) {
  dry_run->totals.transfer_seconds += seconds;
  if (seconds > dry_run->max_transfer_seconds) {
    dry_run->max_transfer_seconds = seconds;
    snprintf(dry_run->cause, sizeof dry_run->cause, "%s", cause);
  }
}

// Charges the write-back, and for a write also the upload that would follow.
static void charge_host_access(void *owner, enum host_access access,
                               const struct intervals *ranges,
                               const char *cause) {
  struct dry_run *dry_run = owner;
  if (access == HOST_DISCARD)
    return;
  const struct coherence_tracker *tracker = &dry_run->tracker;
  double seconds = estimate_transfer_inside(ranges, &tracker->device_dirty);
  if (access == HOST_WRITE)
    seconds += estimate_transfer_inside(ranges, &tracker->device_valid);
  add_transfer_cost(dry_run, seconds, cause);
}

struct dry_run *dry_run_create(struct device_context *device) {
  refresh_mappings(); // A failure is reported when the loops are offloaded.
  struct dry_run *dry_run = allocate_array(1, sizeof *dry_run);
  dry_run->id = ++device->policy->latest_dry_run_id;
  dry_run->tracker.on_host_access = charge_host_access;
  dry_run->tracker.owner = dry_run;
  coherence_add_simulated_tracker(device, &dry_run->tracker);
  return dry_run;
}

void dry_run_destroy(struct device_context *device, struct dry_run *dry_run) {
  coherence_remove_simulated_tracker(device, &dry_run->tracker);
  free(dry_run);
}

bool dry_run_retry(struct device_context *device, struct dry_run *dry_run) {
  if (++dry_run->attempt_count == MAX_ATTEMPTS ||
      strcmp(dry_run->cause, dry_run->previous_cause) == 0)
    return false;
  memcpy(dry_run->previous_cause, dry_run->cause, sizeof dry_run->cause);
  dry_run->max_transfer_seconds = 0;
  dry_run->id = ++device->policy->latest_dry_run_id;
  return true;
}

void dry_run_on_flush(struct device_context *device, const char *cause) {
  // A flush inside the CPU's loop returns the thread to uninstrumented code,
  // and re-entering instrumented code costs another. Neither would happen with
  // the loop on the device.
  bool is_in_loop = device->coherence->is_simulation_suspended;
  bool is_ignored = is_in_loop || device->policy->ignores_next_flush;
  device->policy->ignores_next_flush = is_in_loop;
  if (is_ignored)
    return;
  FOR_EACH_SIMULATED_TRACKER (tracker, device->coherence) {
    struct dry_run *dry_run = tracker->owner;
    double extra_seconds =
        dry_run->untracked_seconds +
        (tracker->device_valid.count ? ACQUISITION_SECONDS : 0);
    tracker_apply_host_access(tracker, HOST_WRITE, SINGLETON(ALL_ADDRESSES),
                              cause);
    add_transfer_cost(dry_run, extra_seconds, cause);
    dry_run->untracked_seconds = 0;
  }
}

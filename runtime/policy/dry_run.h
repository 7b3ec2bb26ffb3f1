// Predicts, without loading the driver, whether data would stay resident.
//
// The loops run on the CPU while a simulated coherence tracker records them as
// device work. The program's hooks then show which transfers its host accesses
// would have forced.
#ifndef POLYLIFT_RUNTIME_POLICY_DRY_RUN_H
#define POLYLIFT_RUNTIME_POLICY_DRY_RUN_H

#include "coherence/coherence.h"
#include "policy/state.h"

struct dry_run {
  struct coherence_tracker tracker;
  struct dry_run_totals totals;
  // What the next flush would cost for inspected data, which the tracker lacks.
  double untracked_seconds;

  uint64_t id; // Different for each attempt.
  unsigned attempt_count;
  // The most expensive single transfer of this attempt, and its cause.
  double max_transfer_seconds;
  char cause[128];
  char previous_cause[128]; // In the previous attempt.
};

struct dry_run *dry_run_create(struct device_context *device);
void dry_run_destroy(struct device_context *device, struct dry_run *dry_run);

// Starts another attempt, if the cause of this one's transfers may not recur:
// each function that was running uninstrumented flushes once, when it returns.
bool dry_run_retry(struct device_context *device, struct dry_run *dry_run);

// Applies a flush to every dry run.
void dry_run_on_flush(struct device_context *device, const char *cause);

#endif

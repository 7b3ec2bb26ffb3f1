// The policy layer's records for a device and for a region.
#ifndef POLYLIFT_RUNTIME_POLICY_STATE_H
#define POLYLIFT_RUNTIME_POLICY_STATE_H

#include "device/driver.h"
#include "policy/trip_counts.h"

struct policy_state {
  // Nominal until an invocation has opened the device, so that decisions do not
  // depend on when a background thread opens it.
  struct device_throughput throughput;

  // The work threshold while data is resident, and how many small loops in a
  // row have stayed on the CPU.
  double resident_work_threshold;
  unsigned small_rejection_count;

  uint64_t latest_dry_run_id;
  bool ignores_next_flush;

  const void *first_thread; // To request a decision.
  bool has_several_threads;
};

// A dry run's running totals, in seconds.
struct dry_run_totals {
  double cpu_seconds;
  double likely_savings;     // Had the loops run on the device.
  double min_savings;        // Even over the fastest likely CPU loop.
  double page_fault_savings; // The share of the savings that only new data has.
  double transfer_seconds;   // That host accesses would have forced.
};

struct region_history {
  struct region_group *group; // Null until the first decision.
  uint64_t invocation_count;

  // The latest dry run attempt that the region has joined, and the totals and
  // trip counts when it joined.
  uint64_t dry_run_id;
  struct dry_run_totals initial_totals;
  struct trip_counts initial_trip_counts;

  double seconds_per_operation; // Measured only under a watchdog.

  // The invocations to skip after a failed speculation, and those still left.
  double skip_count;
  double remaining_skip_count;
  unsigned consecutive_miss_count;
};

#endif

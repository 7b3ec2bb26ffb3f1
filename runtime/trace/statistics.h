// The records behind POLYLIFT_STATS. Recording an event also logs it. Unless
// noted, these functions need the runtime lock.
#ifndef POLYLIFT_RUNTIME_TRACE_STATISTICS_H
#define POLYLIFT_RUNTIME_TRACE_STATISTICS_H

#include "support/intervals.h"
#include "support/settings.h"
#include "trace/log.h"

#include <stdio.h>

// A list entry that counts the events with one tag and message.
struct event_counter {
  struct event_counter *next;
  char *tag; // Empty for write-backs.
  char *message;
  uint64_t count;
  uint64_t bytes;
};

struct totals {
  uint64_t device_runs;
  uint64_t cpu_runs;
  uint64_t launches;
  uint64_t bytes_to_device;
  uint64_t bytes_to_host;
  double kernel_seconds;
  double transfer_seconds;
  double jit_seconds;
};

struct region_statistics {
  struct region_statistics *next;
  int index;
  struct source_location location;
  struct totals totals;
  struct event_counter *cpu_reasons;
  // The ranges that this region was the last to write. Their write-backs are
  // attributed to it.
  struct intervals last_written;
};

struct timeline_entry {
  const char *kind;
  int region_index; // -1 for none.
  double start;
  double seconds;
  uint64_t bytes;
};

struct statistics {
  struct totals totals;
  double startup_seconds;
  struct region_statistics *regions; // In order of first invocation.
  struct event_counter *write_backs;
  struct timeline_entry *timeline;
  size_t timeline_count;
};

extern struct statistics statistics;

static inline bool is_tracing_enabled(void) {
  return settings.statistics_path || settings.log_descriptor >= 0;
}

// Returns a `start_time` for the functions below, without reading the clock if
// tracing is disabled.
static inline double get_start_time(void) {
  return is_tracing_enabled() ? get_monotonic_seconds() : 0;
}

// Clears all counts, and keeps the list of regions.
void reset_statistics(void);

// Copies the strings, since the region's library may be unloaded.
struct region_statistics *
add_region_statistics(const char *file, const char *function, uint32_t line);

// These two do not need the lock. record_jit returns the elapsed seconds.
void record_startup(double start_time);
double record_jit(double start_time, const char *jit_log);

void record_cpu_invocation(struct region_statistics *region, const char *tag,
                           const char *message);
void record_device_invocation(struct region_statistics *region,
                              const struct intervals *modified);
void record_kernel_time(struct region_statistics *region, double start_time,
                        double seconds);

// `region` is null for the program's own kernels and copies.
void record_launch(struct region_statistics *region, const char *kernel_name,
                   uint64_t block_count, uint32_t thread_count);
void record_upload(struct region_statistics *region, double start_time,
                   uint64_t bytes);

struct write_back_event {
  const char *cause;
  double start_time;
  uint64_t bytes;
  // Returns how many of those bytes were transferred for `ranges`. If null, no
  // region is charged.
  uint64_t (*count_bytes_in)(const void *transfer,
                             const struct intervals *ranges);
  const void *transfer;
};

void record_write_back(const struct write_back_event *event);

void write_statistics_json(FILE *file);

#endif

// Times each invocation's kernels with device events, for the statistics. The
// events are read much later, so timing adds no synchronisation. A measurement
// that the driver fails is omitted, and leaves last_error unchanged.
#ifndef POLYLIFT_RUNTIME_DEVICE_KERNEL_TIMER_H
#define POLYLIFT_RUNTIME_DEVICE_KERNEL_TIMER_H

#include "device/context.h"
#include "trace/statistics.h"

// More invocations than the driver lets a program queue.
enum { EVENT_PAIR_COUNT = 1024 };

struct event_pair {
  struct driver_event *start;
  struct driver_event *stop;
  struct region_statistics *region; // Null unless a measurement is pending.
  double queue_time;
};

struct kernel_timer {
  struct event_pair pairs[EVENT_PAIR_COUNT]; // A ring buffer.
  size_t next_index;
  double busy_until; // When the latest measured kernels finished.
};

// Does nothing without POLYLIFT_STATS, or if the timer is running.
void kernel_timer_start(struct device_context *device,
                        struct region_statistics *region);

// Does nothing unless the timer is running.
void kernel_timer_stop(struct device_context *device);

// Waits for all pending measurements, and records them.
void kernel_timer_collect(struct device_context *device);

#endif

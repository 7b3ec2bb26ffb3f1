// The cost model. Times are in seconds. Nothing here is measured at run time,
// so the same sequence of invocations gets the same estimates.
#ifndef POLYLIFT_RUNTIME_POLICY_COST_H
#define POLYLIFT_RUNTIME_POLICY_COST_H

#include "footprint/working_set.h"
#include "region/region.h"

// Loading the driver, creating its context, and destroying both at exit.
#define STARTUP_SECONDS 0.3

// Scanning the signal handlers and mappings, when nothing is resident.
#define ACQUISITION_SECONDS 2e-4

#define NOMINAL_THROUGHPUT                                                     \
  ((struct device_throughput){                                                 \
      .float_rate = 4e12, .double_rate = 4e12, .bandwidth = 1.5e12})

// The execution time of one invocation.
struct time_estimate {
  double cpu;      // For a typical loop.
  double best_cpu; // For one that is vectorised and stays in the cache.
  double device;   // With its data resident.
  double margin;   // For loops so short that the CPU may be faster still.
};

struct time_estimate estimate_execution(const struct device_throughput *device,
                                        const struct region_state *region,
                                        const struct polylift_cost *cost,
                                        bool is_synchronous);

// Returns `cost` for a loop that runs in `level_count` levels. Zero stands for
// the count of a two-dimensional mesh, until an inspection finds the real one.
struct polylift_cost add_level_cost(struct polylift_cost cost,
                                    size_t level_count);

// Bounds the CPU's times by its memory bandwidth, for large arrays.
void add_cpu_memory_traffic(struct time_estimate *time,
                            const struct region_state *region,
                            const struct working_set *set);

// Adds the page faults of first writes to the CPU's times. Returns what the
// same faults add to the write-back of the device's results.
double add_page_faults(struct time_estimate *time,
                       const struct region_state *region,
                       const struct working_set *set);

// Zero once the module has been requested. Assumes no hit in the driver's
// cache.
double estimate_jit(const struct region_state *region);

double estimate_inspection(const struct region_state *region,
                           const struct polylift_cost *cost,
                           struct time_estimate time);

// Each estimates a transfer in one direction: of `bytes`, or of the bytes of
// `ranges` that are inside, or outside, `set`.
double estimate_transfer(double bytes);
double estimate_transfer_inside(const struct intervals *ranges,
                                const struct intervals *set);
double estimate_transfer_outside(const struct intervals *ranges,
                                 const struct intervals *set);

// Estimates uploading `ranges` and writing them back.
double estimate_round_trip(const struct intervals *ranges);

#endif

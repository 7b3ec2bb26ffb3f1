// Kernels of loaded modules, and their launches.
#ifndef POLYLIFT_RUNTIME_DEVICE_KERNEL_H
#define POLYLIFT_RUNTIME_DEVICE_KERNEL_H

#include "device/context.h"

struct kernel {
  struct kernel *next; // In its module.
  char *name;
  struct driver_function *function;
  uint32_t shared_limit; // The dynamic shared memory opted in to so far.
  // The latest occupancy query and its result.
  struct {
    uint32_t thread_count;
    uint32_t shared_bytes;
    uint64_t resident_blocks;
  } occupancy;
};

// Queues exactly the grid of `config`. `arguments` has the address of each
// argument.
bool kernel_launch(struct device_context *device, struct kernel *kernel,
                   const struct launch_config *config, void **arguments);

// A launch of a kernel that loops over its work, and so tolerates a smaller
// grid. See polylift_launch_grid.
struct grid_launch {
  uint64_t block_count;
  uint32_t thread_count;
  uint32_t shared_bytes;
  uint32_t flags;        // Of polylift_launch_flags.
  const void *arguments; // The kernel's one by-value parameter.
};

// Queues a one-dimensional grid, clamped to the device's limits.
bool kernel_launch_clamped(struct device_context *device, struct kernel *kernel,
                           const struct grid_launch *launch);

#endif

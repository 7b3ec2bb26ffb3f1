#include "device/kernel.h"

#include "support/error.h"

static bool raise_shared_limit(struct kernel *kernel, uint32_t bytes) {
  if (bytes <= kernel->shared_limit)
    return true;
  if (!driver_set_shared_limit(kernel->function, bytes))
    return false;
  kernel->shared_limit = bytes;
  return true;
}

bool kernel_launch(struct device_context *device, struct kernel *kernel,
                   const struct launch_config *config, void **arguments) {
  return raise_shared_limit(kernel, config->shared_bytes) &&
         driver_launch(device->driver, kernel->function, config, arguments);
}

static bool update_occupancy(const struct device_context *device,
                             struct kernel *kernel, uint32_t thread_count,
                             uint32_t shared_bytes) {
  if (kernel->occupancy.thread_count == thread_count &&
      kernel->occupancy.shared_bytes == shared_bytes)
    return true;
  int block_count = 0;
  if (!raise_shared_limit(kernel, shared_bytes) ||
      !driver_get_occupancy(kernel->function, thread_count, shared_bytes,
                            &block_count))
    return false;
  if (block_count <= 0)
    return set_error(REASON_DeviceFailure,
                     "one block of %s does not fit on the device",
                     kernel->name);
  kernel->occupancy.thread_count = thread_count;
  kernel->occupancy.shared_bytes = shared_bytes;
  kernel->occupancy.resident_blocks =
      (uint64_t)block_count * device->properties.multiprocessor_count;
  return true;
}

bool kernel_launch_clamped(struct device_context *device, struct kernel *kernel,
                           const struct grid_launch *launch) {
  bool is_cooperative = launch->flags & POLYLIFT_COOPERATIVE;
  uint32_t shared_bytes =
      MIN(launch->shared_bytes, (uint32_t)device->properties.max_shared_bytes);
  if (is_cooperative &&
      !update_occupancy(device, kernel, launch->thread_count, shared_bytes))
    return false;
  uint64_t max_blocks =
      is_cooperative ? kernel->occupancy.resident_blocks : INT32_MAX;
  struct launch_config config = {
      .grid = {(unsigned)MIN(launch->block_count, max_blocks), 1, 1},
      .block = {launch->thread_count, 1, 1},
      .shared_bytes = shared_bytes,
      .is_cooperative = is_cooperative};
  return kernel_launch(device, kernel, &config,
                       (void *[]){(void *)launch->arguments});
}

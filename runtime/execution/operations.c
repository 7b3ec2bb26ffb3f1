#include "execution/operations.h"

#include "coherence/eviction.h"
#include "device/kernel_timer.h"
#include "execution/entry.h"
#include "memory/scratch.h"
#include "policy/watchdog.h"

static bool can_use_device(const struct invocation *invocation) {
  return invocation->phase >= PHASE_PREPARED && !invocation->has_failed;
}

// Returns `succeeded`.
static bool record_result(struct invocation *invocation, bool succeeded) {
  invocation->has_failed |= !succeeded;
  return succeeded;
}

struct scratch_request {
  size_t index;
  uint64_t bytes;
  uint64_t address;
};

static bool try_get_scratch(struct device_context *device, void *argument,
                            bool) {
  struct scratch_request *request = argument;
  request->address = scratch_get_buffer(device, request->index, request->bytes);
  return request->address;
}

static uint64_t get_scratch(struct invocation *invocation, size_t index,
                            uint64_t bytes) {
  if (!can_use_device(invocation))
    return 0;
  struct scratch_request scratch = {index, bytes, 0};
  struct allocation_request request = {
      .attempt = try_get_scratch,
      .argument = &scratch,
      .working_set = &invocation->working_set,
      .live_scratch_count = SCRATCH_REGION + invocation->scratch_count};
  enter_runtime();
  record_result(invocation,
                retry_on_out_of_memory(invocation->device, &request));
  leave_runtime();
  return scratch.address;
}

uint64_t polylift_allocate_scratch(struct polylift_invocation *descriptor,
                                   uint64_t bytes) {
  struct invocation *invocation = get_invocation(descriptor);
  return get_scratch(invocation, SCRATCH_REGION + invocation->scratch_count++,
                     bytes);
}

uint64_t invocation_get_workspace(struct invocation *invocation,
                                  uint64_t bytes) {
  return get_scratch(invocation, SCRATCH_WORKSPACE, bytes);
}

static void launch_kernel(struct invocation *invocation, struct kernel *kernel,
                          const struct grid_launch *launch) {
  if (launch->block_count == 0)
    return;
  struct region_statistics *region = invocation->state->statistics;
  kernel_timer_start(invocation->device, region);
  if (!record_result(invocation,
                     kernel_launch_clamped(invocation->device, kernel, launch)))
    return;
  invocation->phase = PHASE_LAUNCHED;
  record_launch(region, kernel->name, launch->block_count,
                launch->thread_count);
}

void polylift_launch_grid(struct polylift_invocation *descriptor,
                          uint32_t kernel, uint64_t blocks, uint32_t threads,
                          uint32_t shared_bytes, uint32_t flags,
                          const void *arguments) {
  struct invocation *invocation = get_invocation(descriptor);
  if (!can_use_device(invocation))
    return;
  enter_runtime();
  launch_kernel(
      invocation, invocation->state->kernels[kernel],
      &(struct grid_launch){blocks, threads, shared_bytes, flags, arguments});
  leave_runtime();
}

static struct kernel *load_builtin_kernel(const struct invocation *invocation,
                                          struct module *module,
                                          const char *name) {
  if (!module_is_loaded(module))
    kernel_timer_stop(invocation->device); // JIT time is not kernel time.
  double *jit_seconds = &invocation->state->statistics->totals.jit_seconds;
  return module_load(invocation->device, module, jit_seconds)
             ? module_get_kernel(module, name)
             : nullptr;
}

void invocation_launch_builtin(struct invocation *invocation,
                               const struct polylift_image *image,
                               const char *kernel_name,
                               const struct grid_launch *launch) {
  enter_runtime();
  // A dry run records the module too, so that it is loaded in the background.
  struct module *module = get_builtin_module(invocation->device, image);
  invocation->state->builtin_module = module;
  if (can_use_device(invocation)) {
    struct kernel *kernel =
        load_builtin_kernel(invocation, module, kernel_name);
    if (record_result(invocation, kernel))
      launch_kernel(invocation, kernel, launch);
  }
  leave_runtime();
}

bool invocation_read(struct invocation *invocation, void *host,
                     uint64_t address, size_t bytes) {
  if (!can_use_device(invocation))
    return false;
  enter_runtime();
  bool succeeded = copy_to_host(invocation->device, host, address, bytes);
  leave_runtime();
  return record_result(invocation, succeeded);
}

bool invocation_write(struct invocation *invocation, uint64_t address,
                      const void *host, size_t bytes) {
  if (!can_use_device(invocation))
    return false;
  enter_runtime();
  bool succeeded = copy_to_device(invocation->device, address, host, bytes);
  if (succeeded)
    invocation->phase = PHASE_LAUNCHED;
  leave_runtime();
  return record_result(invocation, succeeded);
}

uint64_t polylift_get_step_limit(struct polylift_invocation *descriptor) {
  const struct invocation *invocation = get_invocation(descriptor);
  return watchdog_get_step_limit(invocation->device);
}

bool invocation_poll_bail_out(struct invocation *invocation) {
  struct polylift_status status = {};
  invocation_read(invocation, &status, invocation->descriptor->device_status,
                  sizeof status);
  return invocation->has_bailed_out |= status.bail_out != 0;
}

int polylift_is_stopped(struct polylift_invocation *descriptor) {
  // Each poll waits for the queued kernels, so the interval grows.
  enum { FIRST_POLL_STEP = 2, MAX_POLL_INTERVAL = 256 };
  struct invocation *invocation = get_invocation(descriptor);
  if (!can_use_device(invocation))
    return true;
  if (!invocation->may_bail_out)
    return false;
  uint64_t step = invocation->step_count++;
  if (step >= FIRST_POLL_STEP &&
      (step % MAX_POLL_INTERVAL == 0 || (step & (step - 1)) == 0))
    invocation_poll_bail_out(invocation);
  return invocation->has_bailed_out;
}

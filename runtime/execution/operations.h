// The device operations of an invocation that is under way, for the runtime's
// own kernels. In a dry run or after a failure each does nothing, and
// polylift_end_invocation recovers. polylift_allocate_scratch may also be used
// here, even after the first launch.
#ifndef POLYLIFT_RUNTIME_EXECUTION_OPERATIONS_H
#define POLYLIFT_RUNTIME_EXECUTION_OPERATIONS_H

#include "execution/invocation.h"

// As polylift_launch_grid. `image` is loaded on first use.
void invocation_launch_builtin(struct invocation *invocation,
                               const struct polylift_image *image,
                               const char *kernel_name,
                               const struct grid_launch *launch);

// Returns device memory of undefined contents that lasts until the next call,
// so that an invocation with many sums needs it only once.
uint64_t invocation_get_workspace(struct invocation *invocation,
                                  uint64_t bytes);

// Waits for the queued kernels, and copies from the device.
bool invocation_read(struct invocation *invocation, void *host,
                     uint64_t address, size_t bytes);

// Waits for the queued kernels, and returns whether any has bailed out.
bool invocation_poll_bail_out(struct invocation *invocation);

// Queues a copy to the device. `host` may be reused at once.
bool invocation_write(struct invocation *invocation, uint64_t address,
                      const void *host, size_t bytes);

#endif

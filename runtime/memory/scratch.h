// Device buffers that serve one invocation, and are kept for the next.
#ifndef POLYLIFT_RUNTIME_MEMORY_SCRATCH_H
#define POLYLIFT_RUNTIME_MEMORY_SCRATCH_H

#include "device/context.h"

// A region's own requests take the indices from SCRATCH_REGION on, in order.
enum scratch_index {
  SCRATCH_UNDO,
  SCRATCH_CHECKS,
  SCRATCH_WORKSPACE,
  SCRATCH_REGION
};

struct scratch_pool {
  struct scratch_buffer {
    uint64_t address;
    uint64_t bytes;
  } *buffers;
  size_t count;
  size_t capacity;
};

// Returns the address of buffer `index`, with at least `bytes` of undefined
// contents.
uint64_t scratch_get_buffer(struct device_context *device, size_t index,
                            uint64_t bytes);

// Frees the buffers from `first_index` on. The device must be idle.
void scratch_trim(struct device_context *device, size_t first_index);

#endif

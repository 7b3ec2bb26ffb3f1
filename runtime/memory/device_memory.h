// The memory layer's component of a device_context.
#ifndef POLYLIFT_RUNTIME_MEMORY_DEVICE_MEMORY_H
#define POLYLIFT_RUNTIME_MEMORY_DEVICE_MEMORY_H

#include "memory/address_map.h"
#include "memory/scalar_slots.h"
#include "memory/scratch.h"
#include "memory/transfer.h"

struct device_memory {
  struct address_map data; // What kernels access.
  // Copies of `data` from before the kernels that may write it.
  struct address_map shadow;
  struct scratch_pool scratch;
  struct staging_buffers staging;
  struct scalar_slots scalar_slots;
  uint64_t staging_id; // Changes if the program resets the device.
};

// Allocates what transfers need. Call it once, while the device opens.
bool device_memory_init(struct device_context *device);

// Disables an open device if the program has reset its context, which frees the
// runtime's streams, buffers and modules. Needs the runtime lock, and no data
// on the device; a write-back precedes every call that can reset it.
void detect_device_reset(struct device_context *device);

#endif

#include "memory/device_memory.h"

static bool get_staging_id(const struct device_memory *memory, uint64_t *id) {
  return driver_get_allocation_id(memory->staging.allocation, id);
}

bool device_memory_init(struct device_context *device) {
  return transfer_init(device) &&
         get_staging_id(device->memory, &device->memory->staging_id);
}

void detect_device_reset(struct device_context *device) {
  static const struct rejection reset = {REASON_DeviceReset,
                                         "the program has reset the GPU"};
  struct device_memory *memory = device->memory;
  uint64_t id = 0;
  if (!device_is_open(device) ||
      (driver_attach_thread(device->driver) && get_staging_id(memory, &id) &&
       id == memory->staging_id))
    return;
  device_disable(device, &reset);
  // A reset leaves virtual memory mapped.
  address_map_trim(&memory->data, &(struct intervals){});
  address_map_trim(&memory->shadow, &(struct intervals){});
}

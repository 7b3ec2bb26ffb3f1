// Slots are allocated from a ring buffer that is cleared when it wraps, so an
// invocation whose slots all start at zero, as sums do, needs no upload.
#include "memory/scalar_slots.h"

#include "memory/device_memory.h"
#include "support/error.h"

#include <string.h>

enum { SLOT_ALIGNMENT = 64 };

// The layout of one device allocation.
struct control_block {
  uint64_t windows[POLYLIFT_WINDOW_COUNT];
  struct polylift_status shared_status;
  alignas(SLOT_ALIGNMENT) char ring[SLOT_RING_BYTES];
};

#define ADDRESS_OF(slots, member)                                              \
  ((slots)->control_block + offsetof(struct control_block, member))

static bool allocate_control_block(struct device_context *device) {
  uint64_t address = 0;
  if (!driver_allocate(&address, sizeof(struct control_block)))
    return false;
  if (!driver_fill(device->driver, address, 0, sizeof(struct control_block))) {
    driver_free(address);
    return false;
  }
  device->memory->scalar_slots.control_block = address;
  return true;
}

static bool update_windows(struct device_context *device) {
  struct scalar_slots *slots = &device->memory->scalar_slots;
  const uint64_t *windows = device->memory->data.offsets;
  size_t bytes = sizeof slots->uploaded_windows;
  if (memcmp(slots->uploaded_windows, windows, bytes) == 0)
    return true;
  if (!copy_to_device(device, ADDRESS_OF(slots, windows), windows, bytes))
    return false;
  memcpy(slots->uploaded_windows, windows, bytes);
  return true;
}

static bool upload_initial_values(struct device_context *device,
                                  const struct polylift_invocation *descriptor,
                                  size_t count) {
  while (count && !descriptor->scalar_slots[count - 1])
    count--;
  return copy_to_device(device, descriptor->device_scalar_slots,
                        descriptor->scalar_slots, count * sizeof(uint64_t));
}

bool scalar_slots_prepare(struct device_context *device,
                          struct polylift_invocation *descriptor,
                          uint32_t slot_count, bool is_synchronous) {
  struct scalar_slots *slots = &device->memory->scalar_slots;
  if ((!slots->control_block && !allocate_control_block(device)) ||
      !update_windows(device))
    return false;
  size_t status_bytes = is_synchronous ? sizeof(struct polylift_status) : 0;
  size_t bytes =
      round_up(status_bytes + (slot_count * sizeof(uint64_t)), SLOT_ALIGNMENT);
  if (bytes > SLOT_RING_BYTES)
    return set_error(REASON_TooManyScalars,
                     "the region has too many scalars (%u)", slot_count);
  if (slots->ring_offset + bytes > SLOT_RING_BYTES) {
    if (!driver_fill(device->driver, ADDRESS_OF(slots, ring), 0,
                     SLOT_RING_BYTES))
      return false;
    slots->ring_offset = 0;
  }
  uint64_t address = ADDRESS_OF(slots, ring) + slots->ring_offset;
  slots->ring_offset += bytes;
  descriptor->device_windows = ADDRESS_OF(slots, windows);
  descriptor->device_status =
      is_synchronous ? address : ADDRESS_OF(slots, shared_status);
  descriptor->device_scalar_slots = address + status_bytes;
  return upload_initial_values(device, descriptor, slot_count);
}

bool scalar_slots_read(struct device_context *device,
                       const struct polylift_invocation *descriptor,
                       uint32_t result_count, struct polylift_status *status,
                       uint64_t *results) {
  char *buffer = device->memory->scalar_slots.read_buffer;
  size_t bytes = result_count * sizeof *results;
  if (!copy_to_host(device, buffer, descriptor->device_status,
                    sizeof *status + bytes))
    return false;
  memcpy(status, buffer, sizeof *status);
  if (bytes && !status->bail_out)
    memcpy(results, buffer + sizeof *status, bytes);
  return true;
}

bool scalar_slots_take_errno(struct device_context *device, int *error_number) {
  uint64_t address =
      ADDRESS_OF(&device->memory->scalar_slots, shared_status.error_number);
  return copy_to_host(device, error_number, address, sizeof *error_number) &&
         (!*error_number ||
          driver_fill(device->driver, address, 0, sizeof *error_number));
}

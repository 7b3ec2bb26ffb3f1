// An invocation's scalar live-ins and live-outs, its status and the window
// table, in device memory.
#ifndef POLYLIFT_RUNTIME_MEMORY_SCALAR_SLOTS_H
#define POLYLIFT_RUNTIME_MEMORY_SCALAR_SLOTS_H

#include "device/context.h"

enum { SLOT_RING_BYTES = 65536 };

struct scalar_slots {
  uint64_t control_block; // A device address; zero until first needed.
  uint64_t uploaded_windows[POLYLIFT_WINDOW_COUNT];
  size_t ring_offset;
  char read_buffer[SLOT_RING_BYTES];
};

// Sets the device addresses in `descriptor`, and uploads the slots' initial
// values. A synchronous invocation gets its own status, just before its slots.
// The others share one, which accumulates errno.
bool scalar_slots_prepare(struct device_context *device,
                          struct polylift_invocation *descriptor,
                          uint32_t slot_count, bool is_synchronous);

// Waits for a synchronous invocation, and reads its status. Also reads its
// results, unless it has bailed out.
bool scalar_slots_read(struct device_context *device,
                       const struct polylift_invocation *descriptor,
                       uint32_t result_count, struct polylift_status *status,
                       uint64_t *results);

// Waits for queued kernels, then reads and clears the shared status's errno.
bool scalar_slots_take_errno(struct device_context *device, int *error_number);

#endif

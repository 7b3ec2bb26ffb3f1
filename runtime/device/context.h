// The runtime's state for one GPU, which is opened on first use.
#ifndef POLYLIFT_RUNTIME_DEVICE_CONTEXT_H
#define POLYLIFT_RUNTIME_DEVICE_CONTEXT_H

#include "device/driver.h"
#include "support/reject_reason.h"

#include <pthread.h>
#include <stdatomic.h>

struct device_context {
  // Each component belongs to the layer whose header defines its type, and is
  // opaque to earlier layers. execution/context.c allocates them.
  struct module_cache *modules;
  struct kernel_timer *timer;
  struct device_memory *memory;
  struct coherence_state *coherence;
  struct region_list *regions;
  struct policy_state *policy;
  struct invocation *invocation;

  // Finishes device_open on the thread that opens the device, which need not
  // hold the runtime lock.
  bool (*on_open)(struct device_context *device);

  // Valid once the device is open.
  struct driver *driver;
  struct device_properties properties;

  // Private to context.c.
  pthread_mutex_t open_mutex;
  atomic_bool was_requested;
  atomic_bool was_opened;
  const struct rejection *_Atomic disabled_reason;
};

// Records that some thread is about to call device_open.
void device_request(struct device_context *device);

static inline bool device_was_requested(const struct device_context *device) {
  return device->was_requested;
}

// Opens the device unless that has been tried, and attaches this thread to it.
// Does not need the runtime lock.
bool device_open(struct device_context *device);

static inline bool device_is_open(const struct device_context *device) {
  return device->was_opened && !device->disabled_reason;
}

// Returns why the device can no longer be used, or null.
static inline const struct rejection *
device_get_disabled_reason(const struct device_context *device) {
  return device->disabled_reason;
}

// Disables the device permanently; the first reason is kept. `reason` must stay
// valid. Async-signal-safe.
void device_disable(struct device_context *device,
                    const struct rejection *reason);

// The same with a copy of `message`.
void device_disable_with_message(struct device_context *device,
                                 enum reject_reason reason,
                                 const char *message);

// Attaches this thread, and waits for all work on MAIN_STREAM.
bool device_synchronize(struct device_context *device);

#endif

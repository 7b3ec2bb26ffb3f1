#include "device/context.h"

#include "support/error.h"
#include "support/library.h"
#include "support/settings.h"
#include "support/threads.h"
#include "trace/statistics.h"

void device_request(struct device_context *device) {
  static const struct rejection static_program = {
      REASON_StaticProgram, "a fully static program cannot load the driver"};
  if (device->was_requested || atomic_exchange(&device->was_requested, true))
    return;
  if (is_fully_static())
    device_disable(device, &static_program);
  else
    pin_runtime_library();
}

static void start_device(struct device_context *device) {
  double start_time = get_monotonic_seconds();
  // The driver's threads inherit the mask, and must not run the program's
  // signal handlers.
  sigset_t mask = block_signals();
  if (driver_open(&device->driver, get_local_rank(), &device->properties) &&
      device->on_open(device))
    device->was_opened = true;
  else
    device_disable_with_message(device, REASON_NoDevice, last_error.message);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  record_startup(start_time);
}

bool device_open(struct device_context *device) {
  device_request(device);
  if (!device->was_opened && !device->disabled_reason) {
    pthread_mutex_lock(&device->open_mutex);
    if (!device->was_opened && !device->disabled_reason)
      start_device(device);
    pthread_mutex_unlock(&device->open_mutex);
  }
  const struct rejection *disabled = device->disabled_reason;
  return disabled ? set_error(disabled->reason, "%s", disabled->message)
                  : driver_attach_thread(device->driver);
}

void device_disable(struct device_context *device,
                    const struct rejection *reason) {
  const struct rejection *expected = nullptr;
  atomic_compare_exchange_strong(&device->disabled_reason, &expected, reason);
}

void device_disable_with_message(struct device_context *device,
                                 enum reject_reason reason,
                                 const char *message) {
  if (device->disabled_reason)
    return;
  struct rejection *copy = allocate_array(1, sizeof *copy);
  *copy = (struct rejection){reason, copy_string(message)};
  device_disable(device, copy);
}

bool device_synchronize(struct device_context *device) {
  return driver_attach_thread(device->driver) &&
         driver_synchronize(device->driver, MAIN_STREAM);
}

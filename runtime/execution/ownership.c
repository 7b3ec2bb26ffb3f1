#include "execution/ownership.h"

#include "coherence/coherence.h"
#include "execution/entry.h"
#include "execution/signals.h"
#include "execution/stack.h"
#include "support/mappings.h"

// Only a cancelled thread exits with data on the device.
static void flush_at_thread_exit(void *argument) {
  struct device_context *device = argument;
  enter_runtime();
  if (coherence_is_owner(device) && coherence_has_copies(device)) {
    coherence_invalidate(device, SINGLETON(stack_get_bounds()));
    coherence_flush(device, "the end of a thread");
  }
  leave_runtime();
}

static void register_thread_exit(struct device_context *device) {
  static pthread_key_t key;
  static bool has_key;
  if (!has_key)
    has_key = pthread_key_create(&key, flush_at_thread_exit) == 0;
  if (has_key)
    pthread_setspecific(key, device);
}

static void flush_for_signal(void) {
  enter_runtime();
  coherence_flush(get_device_context(), "a signal handler");
  // Under the lock, so that the interrupted thread cannot queue more launches.
  signals_resend_timed_out();
  leave_runtime();
}

bool acquire_device(struct device_context *device) {
  register_thread_exit(device);
  coherence_take_ownership(device);
  // A write-back precedes every call that could add a shared mapping.
  return signals_intercept(flush_for_signal) &&
         (coherence_has_copies(device) || refresh_mappings());
}

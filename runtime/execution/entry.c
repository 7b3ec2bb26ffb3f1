#include "execution/entry.h"

#include "coherence/coherence.h"
#include "execution/signals.h"
#include "support/caller.h"
#include "support/futex.h"

#include <xmmintrin.h>

enum { DEFAULT_MXCSR = _MM_MASK_MASK, MXCSR_FLAGS = _MM_EXCEPT_MASK };

// Not a pthread mutex, which takes several steps to record its owner: a signal
// handler may longjmp between any two.
static struct {
  atomic_uint owner; // A caller's id, or zero.
  atomic_uint waiter_count;
  atomic_uint latest_id;
} lock;

static void acquire_lock(void) {
  if (!caller.id)
    caller.id = ++lock.latest_id;
  for (unsigned owner = 0;
       !atomic_compare_exchange_strong(&lock.owner, &owner, caller.id);
       owner = 0) {
    lock.waiter_count++;
    futex_wait(&lock.owner, owner, nullptr);
    lock.waiter_count--;
  }
}

// After a longjmp, the thread may not have acquired the lock yet, or may have
// just released it.
static void release_lock(void) {
  if (caller.id && lock.owner == caller.id) {
    if (!coherence_has_copies(get_device_context()))
      signals_restore();
    driver_detach_thread();
    lock.owner = 0;
  }
  if (lock.waiter_count)
    futex_wake_all(&lock.owner);
}

void retain_runtime_lock(void) {
  if (caller.lock_count++)
    return;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.saved_cancel_state);
  acquire_lock();
}

void release_runtime_lock(void) {
  if (caller.lock_count > 1) {
    caller.lock_count--;
    return;
  }
  release_lock();
  pthread_setcancelstate(caller.saved_cancel_state, nullptr);
  caller.lock_count = 0;
  signals_unblock_deferred();
}

bool is_entry_nested(void) { return caller.lock_count > 1; }

bool has_default_float_mode(void) {
  return (caller.saved_mxcsr & ~(unsigned)MXCSR_FLAGS) == DEFAULT_MXCSR;
}

void enter_runtime(void) {
  retain_runtime_lock(); // First, since the lock's owner may set our errno.
  if (caller.call_depth++)
    return;
  caller.saved_errno = errno;
  caller.saved_mxcsr = _mm_getcsr();
  if (!has_default_float_mode())
    _mm_setcsr(DEFAULT_MXCSR);
}

void leave_runtime(void) {
  if (--caller.call_depth == 0) {
    if (_mm_getcsr() != caller.saved_mxcsr)
      _mm_setcsr(caller.saved_mxcsr);
    errno = caller.saved_errno;
  }
  release_runtime_lock();
}

// Trampolines keep handlers out of the runtime while the device has data. At
// other times a handler may have interrupted an update of the runtime's state.
void polylift_on_jump(void) {
  static const struct rejection jump = {
      REASON_SignalHandlerJump,
      "a signal handler has jumped out of the runtime"};
  struct device_context *device = get_device_context();
  if (!caller.lock_count || device->coherence->is_pinned)
    return;
  device_disable(device, &jump);
  caller.call_depth = 0;
  caller.lock_count = 1;
  release_runtime_lock();
}

void reset_lock_waiters(void) { lock.waiter_count = 0; }

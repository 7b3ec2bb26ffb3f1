// Async-signal-safe system calls, which also tolerate a longjmp out of a
// handler.
#ifndef POLYLIFT_RUNTIME_SUPPORT_FUTEX_H
#define POLYLIFT_RUNTIME_SUPPORT_FUTEX_H

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

// Unlike syscall(), returns a negated error number and leaves errno unchanged:
// another thread's write-back may be setting it.
static inline long call_kernel(long number, long first, long second, long third,
                               const void *fourth) {
  register const void *r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(r10)
                   : "rcx", "r11", "memory");
  return number;
}

// Sleeps while `*word` is `value`, and may return early. `timeout` may be null.
static inline long futex_wait(atomic_uint *word, unsigned value,
                              const struct timespec *timeout) {
  return call_kernel(SYS_futex, (long)word, FUTEX_WAIT_PRIVATE, value, timeout);
}

static inline void futex_wake_all(atomic_uint *word) {
  call_kernel(SYS_futex, (long)word, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr);
}

#endif

// Error reporting. Unless its comment says otherwise, a function that can fail
// sets last_error and returns false, null or zero.
#ifndef POLYLIFT_RUNTIME_SUPPORT_ERROR_H
#define POLYLIFT_RUNTIME_SUPPORT_ERROR_H

#include "support/common.h"
#include "support/reject_reason.h"

struct error {
  enum reject_reason reason;
  char message[319];
};

extern thread_local struct error last_error;

// Sets last_error and returns false. The arguments may point into last_error.
PRINTF_LIKE(2)
bool set_error(enum reject_reason reason, const char *format, ...);

static inline bool is_out_of_memory(void) {
  return last_error.reason == REASON_OutOfDeviceMemory;
}

// The message is valid until this thread's next error.
static inline struct rejection get_last_rejection(void) {
  return (struct rejection){last_error.reason, last_error.message};
}

// Skips the program's exit handlers, which could read outdated host memory.
PRINTF_LIKE(1) _Noreturn void exit_with_error(const char *format, ...);

#endif

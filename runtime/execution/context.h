// The process's device context. Only the runtime's entry points use this
// header; all other code is passed its context.
#ifndef POLYLIFT_RUNTIME_EXECUTION_CONTEXT_H
#define POLYLIFT_RUNTIME_EXECUTION_CONTEXT_H

#include "device/context.h"

extern HIDDEN struct device_context process_device_context;

static inline struct device_context *get_device_context(void) {
  return &process_device_context;
}

#endif

// Prepares a thread to keep data on the device.
#ifndef POLYLIFT_RUNTIME_EXECUTION_OWNERSHIP_H
#define POLYLIFT_RUNTIME_EXECUTION_OWNERSHIP_H

#include "device/context.h"

// Makes this thread the owner of the copies, and finds out what else can
// observe the data: signal handlers, the thread's exit, and shared mappings.
bool acquire_device(struct device_context *device);

#endif

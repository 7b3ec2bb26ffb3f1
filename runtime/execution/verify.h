// POLYLIFT_OFFLOAD=verify: compares the device's results with those that the
// CPU computes afterwards.
#ifndef POLYLIFT_RUNTIME_EXECUTION_VERIFY_H
#define POLYLIFT_RUNTIME_EXECUTION_VERIFY_H

#include "device/context.h"
#include "footprint/working_set.h"

// Saves what the invocation wrote on the device, and its `results`, for this
// thread's next verify_compare of the region.
bool verify_capture(struct device_context *device,
                    const struct footprint *footprint,
                    const struct working_set *set, const uint64_t *results);

// Reports the first mismatch. Does nothing if nothing was captured.
void verify_compare(const struct polylift_region *region,
                    const uint64_t *results);

// Returns how many invocations have had a mismatch.
unsigned verify_get_mismatch_count(void);

#endif

// Under POLYLIFT_OFFLOAD=auto, stops trying a region whose run-time checks keep
// failing or whose kernels keep missing their ranges.
#ifndef POLYLIFT_RUNTIME_POLICY_SPECULATION_H
#define POLYLIFT_RUNTIME_POLICY_SPECULATION_H

#include "region/region.h"

// Counts one invocation. Returns NO_REJECTION if it may use the device.
struct rejection speculation_screen(struct region_state *region);

// Records an invocation that a conflict or a miss has sent to the CPU.
void speculation_record_failure(struct region_state *region);

// Records an invocation that has passed its checks after `retry_count` retries.
void speculation_record_success(struct region_state *region,
                                unsigned retry_count);

#endif

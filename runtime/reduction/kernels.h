// The embedded kernels, and the host code that sums and scatters share.
#ifndef POLYLIFT_RUNTIME_REDUCTION_KERNELS_H
#define POLYLIFT_RUNTIME_REDUCTION_KERNELS_H

#include "execution/operations.h"
#include "reduction/arguments.h"

enum sum_method {
  SUM_SERIAL,
  SUM_ORDERED,
  SUM_SCATTER,
  SUM_PREFIX,
  SUM_INTEGER_PREFIX,
  SUM_FETCH_ADD
};

// `width` is an element's size in bytes. `is_fused` selects the variant with
// factors.
void launch_reduction_kernel(struct invocation *invocation,
                             enum sum_method method, uint64_t width,
                             bool is_fused, const struct grid_launch *launch);

// Queues a sum of at most SUM_MAX_COUNT terms. Fills in `barrier`, and
// `workspace` if that is zero. SUM_ORDERED becomes SUM_SERIAL for a short sum.
void launch_sum(struct invocation *invocation, enum sum_method method,
                uint64_t width, struct sum_arguments arguments);

static inline uint64_t get_element_size(uint32_t type) {
  return type == POLYLIFT_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline uint64_t
get_barrier_address(const struct invocation *invocation) {
  return invocation->descriptor->device_status +
         offsetof(struct polylift_status, barrier);
}

static inline uint64_t get_block_count(uint64_t term_count,
                                       uint64_t terms_per_block,
                                       uint64_t max_blocks) {
  return MIN((term_count + terms_per_block - 1) / terms_per_block, max_blocks);
}

#endif

// Selects and launches the kernel for a sum. docs/internals/reductions.md has
// the method.
#include "reduction/kernels.h"

// The blocks that fit on one multiprocessor. A smaller grid is only slower.
enum { ORDERED_OCCUPANCY = 2 };

// One thread adds this many terms in the time of the ordered sum's rounds.
enum { MAX_SERIAL_COUNT = 4096 };

// CMakeLists.txt generates `images`, indexed by method, then width, then
// fusion. Each kernel is a separate module, so that a program loads only those
// it uses.
#include "sum_kernels.inc"

void launch_reduction_kernel(struct invocation *invocation,
                             enum sum_method method, uint64_t width,
                             bool is_fused, const struct grid_launch *launch) {
  invocation_launch_builtin(invocation,
                            &images[method][width == sizeof(double)][is_fused],
                            "sum", launch);
}

void launch_sum(struct invocation *invocation, enum sum_method method,
                uint64_t width, struct sum_arguments arguments) {
  struct grid_launch launch = {
      .block_count = 1, .thread_count = SUM_THREADS, .arguments = &arguments};
  if (method == SUM_ORDERED && arguments.count <= MAX_SERIAL_COUNT) {
    method = SUM_SERIAL;
  } else {
    launch.flags = POLYLIFT_COOPERATIVE;
    launch.block_count = get_block_count(
        arguments.count, SUM_ROW_LENGTH * SUM_THREADS,
        MIN(ORDERED_OCCUPANCY * invocation->descriptor->processors,
            SUM_THREADS));
    if (!arguments.workspace)
      arguments.workspace = invocation_get_workspace(
          invocation, launch.block_count * SUM_BLOCK_WORKSPACE);
  }
  arguments.barrier = get_barrier_address(invocation);
  launch_reduction_kernel(invocation, method, width, arguments.factors,
                          &launch);
}

static void launch_sums(struct invocation *invocation, enum sum_method method,
                        uint64_t width, uint64_t sum, uint64_t terms,
                        uint64_t factors, uint64_t count) {
  for (uint64_t first = 0; first < count && !invocation->has_failed;
       first += SUM_MAX_COUNT) {
    uint64_t offset = first * width;
    launch_sum(invocation, method, width,
               (struct sum_arguments){
                   .sum = sum,
                   .terms = terms + offset,
                   .factors = factors ? factors + offset : 0,
                   .count = (uint32_t)MIN(count - first, SUM_MAX_COUNT)});
  }
}

void polylift_sum_terms(struct polylift_invocation *descriptor, uint32_t type,
                        uint64_t sum, uint64_t terms, uint64_t factors,
                        uint64_t count) {
  launch_sums(get_invocation(descriptor), SUM_ORDERED, get_element_size(type),
              sum, terms, factors, count);
}

void polylift_scan_terms(struct polylift_invocation *descriptor, uint32_t type,
                         uint32_t width, uint64_t sum, uint64_t terms,
                         uint64_t factors, uint64_t count) {
  launch_sums(get_invocation(descriptor),
              type == POLYLIFT_BITS ? SUM_INTEGER_PREFIX : SUM_PREFIX, width,
              sum, terms, factors, count);
}

uint64_t polylift_read_term_count(struct polylift_invocation *descriptor,
                                  uint64_t count) {
  struct invocation *invocation = get_invocation(descriptor);
  uint64_t value = 0;
  bool is_valid = !invocation_poll_bail_out(invocation) &&
                  invocation_read(invocation, &value, count, sizeof value);
  return is_valid ? value : 0;
}

// Launches an in-order scatter-add or fetch-add. docs/internals/reductions.md
// has the method.
#include "reduction/kernels.h"

// A warp adds this many terms in about the time that a synchronisation and an
// ordered sum take.
enum { MIN_LONG_SEGMENT_LENGTH = 8192 };

enum { CACHE_LINE_BYTES = 128 };

// Appends `bytes` to a layout of `*size` bytes, and returns their offset.
static uint64_t append_field(uint64_t *size, uint64_t bytes) {
  uint64_t offset = *size;
  *size += round_up(bytes, CACHE_LINE_BYTES);
  return offset;
}

static void allocate_workspace(struct invocation *invocation, uint64_t width,
                               uint64_t block_count,
                               struct scatter_arguments *arguments) {
  uint64_t size = 0;
  uint64_t term_bytes = arguments->count * width;
  // The sort uses this field first, and the long segments' sums afterwards.
  append_field(&size, MAX(block_count * SCATTER_BLOCK_WORKSPACE,
                          (uint64_t)SUM_THREADS * SUM_BLOCK_WORKSPACE));
  uint64_t segments = append_field(&size, sizeof(struct scatter_long_segments));
  uint64_t targets = append_field(&size, arguments->count * sizeof(uint64_t));
  uint64_t terms = append_field(&size, term_bytes);
  uint64_t factors =
      append_field(&size, arguments->input.factors ? term_bytes : 0);
  uint64_t indices = append_field(&size, arguments->results ? term_bytes : 0);

  uint64_t base = invocation_get_workspace(invocation, size);
  arguments->workspace = base;
  arguments->long_segments = base + segments;
  arguments->alternate =
      (struct scatter_arrays){base + targets, base + terms, base + factors};
  if (arguments->results)
    arguments->input.terms = base + indices;
}

static void sum_long_segments(struct invocation *invocation, uint64_t width,
                              const struct scatter_arguments *arguments) {
  struct scatter_long_segments list;
  if (!invocation_read(invocation, &list, arguments->long_segments,
                       sizeof list))
    return;
  for (uint32_t i = 0; i < list.count; i++)
    launch_sum(invocation, SUM_ORDERED, width,
               (struct sum_arguments){.sum = list.segments[i].target,
                                      .terms = list.segments[i].terms,
                                      .factors = list.segments[i].factors,
                                      .workspace = arguments->workspace,
                                      .count = list.segments[i].count});
}

// Launches `method` on `count` updates, in batches that bound the workspace.
// `arguments` has the input, and for SUM_FETCH_ADD the results and increment.
static void launch_scatters(struct invocation *invocation,
                            enum sum_method method, uint64_t width,
                            struct scatter_arguments arguments,
                            uint64_t count) {
  // Waiting costs less than a long sort whose result is rolled back.
  if (count > MIN_LONG_SEGMENT_LENGTH && invocation->may_bail_out &&
      invocation_poll_bail_out(invocation))
    return;
  arguments.barrier = get_barrier_address(invocation);
  for (; count > 0 && !invocation->has_failed; count -= arguments.count) {
    arguments.count = (uint32_t)MIN(count, SCATTER_MAX_COUNT);
    arguments.long_segment_length = MAX(
        arguments.count / SCATTER_MAX_LONG_SEGMENTS, MIN_LONG_SEGMENT_LENGTH);
    struct grid_launch launch = {
        .block_count = get_block_count(arguments.count, SCATTER_TILE,
                                       invocation->descriptor->processors),
        .thread_count = SCATTER_THREADS,
        .flags = POLYLIFT_COOPERATIVE,
        .arguments = &arguments};
    allocate_workspace(invocation, width, launch.block_count, &arguments);
    launch_reduction_kernel(invocation, method, width, arguments.input.factors,
                            &launch);
    if (method == SUM_SCATTER &&
        arguments.count > arguments.long_segment_length)
      sum_long_segments(invocation, width, &arguments);

    uint64_t bytes = arguments.count * width;
    arguments.input.targets += arguments.count * sizeof(uint64_t);
    arguments.input.terms += bytes;
    arguments.input.factors += arguments.input.factors ? bytes : 0;
    arguments.results += arguments.results ? bytes : 0;
  }
}

void polylift_scatter_terms(struct polylift_invocation *descriptor,
                            uint32_t type, uint64_t targets, uint64_t terms,
                            uint64_t factors, uint64_t count) {
  launch_scatters(
      get_invocation(descriptor), SUM_SCATTER, get_element_size(type),
      (struct scatter_arguments){.input = {targets, terms, factors}}, count);
}

void polylift_fetch_add_in_order(struct polylift_invocation *descriptor,
                                 uint32_t width, uint64_t targets,
                                 uint64_t results, int64_t increment,
                                 uint64_t count) {
  launch_scatters(get_invocation(descriptor), SUM_FETCH_ADD, width,
                  (struct scatter_arguments){.input.targets = targets,
                                             .results = results,
                                             .increment = increment},
                  count);
}

#include "footprint/strided_range.h"

#include "support/common.h"

#include <string.h>

// The most pairs of slices that an overlap test examines before it answers
// "maybe".
enum { OVERLAP_BUDGET = 64 };

bool box_is_empty(const struct polylift_box *box, uint32_t rank) {
  for (uint32_t d = 0; d < rank; d++)
    if (box->first[d] > box->last[d])
      return true;
  return false;
}

static void insert_sorted(struct dimension *dimensions, uint32_t *count,
                          struct dimension dimension) {
  uint32_t i = (*count)++;
  for (; i > 0 && dimensions[i - 1].stride > dimension.stride; i--)
    dimensions[i] = dimensions[i - 1];
  dimensions[i] = dimension;
}

// `dimension` must have a stride at least as large as those of `range`.
static void add_dimension(struct strided_range *range,
                          struct dimension dimension) {
  uint64_t growth = (dimension.count - 1) * dimension.stride;
  struct dimension *outer =
      range->rank ? &range->dimensions[range->rank - 1] : nullptr;
  if (!outer && dimension.stride <= range->block_bytes) {
    range->block_bytes += growth;
  } else if (outer && dimension.stride == outer->count * outer->stride) {
    outer->count *= dimension.count;
  } else {
    range->is_nested &= dimension.stride >= interval_get_size(range->hull);
    range->dimensions[range->rank++] = dimension;
  }
  range->hull.end += growth;
}

struct strided_range strided_range_from_interval(struct interval interval) {
  return (struct strided_range){.hull = interval,
                                .block_bytes = interval_get_size(interval),
                                .is_nested = true};
}

bool strided_range_from_box(struct strided_range *range,
                            const struct polylift_layout *layout,
                            const struct polylift_box *box, uint32_t rank,
                            uint32_t width) {
  range->hull = (struct interval){0, 0};
  range->block_bytes = 0;
  range->rank = 0;
  range->is_nested = true;
  if (box_is_empty(box, rank) || width == 0)
    return true;

  struct dimension dimensions[POLYLIFT_MAX_RANK];
  uint32_t count = 0;
  int64_t lowest = (intptr_t)layout->base;
  for (uint32_t d = 0; d < rank; d++) {
    uint64_t distance = (uint64_t)box->last[d] - (uint64_t)box->first[d];
    uint64_t step = box->step[d];
    uint64_t steps = step == 1 || distance == 0 ? distance : distance / step;
    int64_t offset = 0;
    int64_t span = 0;
    if (__builtin_mul_overflow(box->first[d], layout->stride[d], &offset) ||
        __builtin_add_overflow(lowest, offset, &lowest) ||
        __builtin_mul_overflow(steps * step, layout->stride[d], &span) ||
        __builtin_add_overflow(lowest, MIN(span, 0), &lowest) ||
        span >= (int64_t)ADDRESS_LIMIT || span <= -(int64_t)ADDRESS_LIMIT)
      return false;
    uint64_t stride = step * (uint64_t)layout->stride[d];
    if (span)
      insert_sorted(dimensions, &count,
                    (struct dimension){steps + 1, span < 0 ? -stride : stride});
  }
  if (lowest < 0)
    return false;
  range->hull = (struct interval){lowest, (uint64_t)lowest + width};
  range->block_bytes = width;
  for (uint32_t i = 0; i < count; i++)
    add_dimension(range, dimensions[i]);
  return range->hull.end <= ADDRESS_LIMIT;
}

bool strided_ranges_equal(const struct strided_range *a,
                          const struct strided_range *b) {
  return a->hull.begin == b->hull.begin && a->block_bytes == b->block_bytes &&
         a->rank == b->rank &&
         memcmp(a->dimensions, b->dimensions,
                a->rank * sizeof *a->dimensions) == 0;
}

// One repetition of a range's innermost `rank` dimensions.
struct slice {
  const struct strided_range *range;
  uint32_t rank;
  int64_t begin;
  int64_t bytes;
};

static struct slice make_slice(const struct strided_range *range) {
  return (struct slice){range, range->rank, (int64_t)range->hull.begin,
                        (int64_t)interval_get_size(range->hull)};
}

static int64_t get_outer_stride(struct slice slice) {
  return slice.rank ? (int64_t)slice.range->dimensions[slice.rank - 1].stride
                    : 0;
}

// Removes the outermost dimension, and returns its count.
static int64_t peel_dimension(struct slice *slice) {
  struct dimension outer = slice->range->dimensions[--slice->rank];
  slice->bytes -= (int64_t)((outer.count - 1) * outer.stride);
  return (int64_t)outer.count;
}

static int64_t divide_floor(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0);
}

// Peels the largest stride off both slices. Only a few differences between
// their indices in that dimension make the remainders overlap, and each is
// tried.
static bool slices_may_overlap(struct slice a, struct slice b, int *budget) {
  if (a.begin >= b.begin + b.bytes || b.begin >= a.begin + a.bytes)
    return false;
  int64_t stride = MAX(get_outer_stride(a), get_outer_stride(b));
  if (stride == 0 || --*budget < 0)
    return true;
  int64_t a_count = get_outer_stride(a) == stride ? peel_dimension(&a) : 1;
  int64_t b_count = get_outer_stride(b) == stride ? peel_dimension(&b) : 1;
  int64_t low = divide_floor(b.begin - a.begin - a.bytes, stride) + 1;
  int64_t high = divide_floor(b.begin + b.bytes - a.begin - 1, stride);
  for (int64_t k = MAX(low, 1 - b_count); k <= MIN(high, a_count - 1); k++) {
    struct slice shifted = a;
    shifted.begin += k * stride;
    if (slices_may_overlap(shifted, b, budget))
      return true;
  }
  return false;
}

static uint64_t get_common_period(const struct strided_range *range,
                                  uint64_t period) {
  for (uint32_t d = 0; d < range->rank; d++) {
    for (uint64_t other = range->dimensions[d].stride; other;) {
      uint64_t remainder = period % other;
      period = other;
      other = remainder;
    }
  }
  return period;
}

// Returns whether the blocks are disjoint modulo the GCD of all strides.
static bool are_out_of_phase(const struct strided_range *a,
                             const struct strided_range *b) {
  uint64_t period = get_common_period(a, get_common_period(b, 0));
  if (period == 0)
    return false;
  uint64_t phase =
      ((b->hull.begin % period) + period - (a->hull.begin % period)) % period;
  return phase >= a->block_bytes && phase + b->block_bytes <= period;
}

bool strided_ranges_may_overlap(const struct strided_range *a,
                                const struct strided_range *b) {
  int budget = OVERLAP_BUDGET;
  return interval_overlaps(a->hull, b->hull) && a->block_bytes &&
         b->block_bytes && !are_out_of_phase(a, b) &&
         slices_may_overlap(make_slice(a), make_slice(b), &budget);
}

uint64_t strided_range_get_max_gap(const struct strided_range *range) {
  int64_t max_gap = 0;
  for (struct slice slice = make_slice(range); slice.rank;) {
    int64_t stride = get_outer_stride(slice);
    peel_dimension(&slice);
    max_gap = MAX(max_gap, stride - slice.bytes);
  }
  return max_gap;
}

static void add_slice(struct intervals *set, struct slice slice,
                      int64_t min_gap) {
  struct slice inner = slice;
  int64_t stride = get_outer_stride(slice);
  int64_t count = stride ? peel_dimension(&inner) : 1;
  if (stride - inner.bytes < min_gap) {
    intervals_add(set,
                  (struct interval){slice.begin, slice.begin + slice.bytes});
    return;
  }
  for (; count > 0; count--, inner.begin += stride)
    add_slice(set, inner, min_gap);
}

void strided_range_add_to(struct intervals *set,
                          const struct strided_range *range, uint64_t min_gap) {
  add_slice(set, make_slice(range), (int64_t)min_gap);
}

// Constant sizes compile to single moves for the usual element types.
static void store_block(uint64_t address, const char *values, size_t bytes) {
  if (bytes == sizeof(double))
    memcpy(to_pointer(address), values, sizeof(double));
  else if (bytes == sizeof(float))
    memcpy(to_pointer(address), values, sizeof(float));
  else
    memcpy(to_pointer(address), values, bytes);
}

static void store_slice(struct slice slice, struct interval window,
                        const char *values) {
  int64_t begin = (int64_t)window.begin;
  int64_t end = (int64_t)window.end;
  int64_t stride = get_outer_stride(slice);
  int64_t count = stride ? peel_dimension(&slice) : 1;
  int64_t origin = slice.begin;
  int64_t first = stride && begin > origin ? (begin - origin) / stride : 0;
  for (int64_t k = first; k < count && origin + (k * stride) < end; k++) {
    slice.begin = origin + (k * stride);
    int64_t from = MAX(slice.begin, begin);
    int64_t to = MIN(slice.begin + slice.bytes, end);
    if (slice.rank)
      store_slice(slice, window, values);
    else if (from < to)
      store_block(from, values + (from - begin), to - from);
  }
}

void strided_range_store(const struct strided_range *range,
                         struct interval window, const char *values) {
  store_slice(make_slice(range), window, values);
}

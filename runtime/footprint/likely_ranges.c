// An array with a base has one range. It is the heap block at that base, else
// the range that the base had last time, else the latest range moved to it. An
// array whose pointer varies has a set of ranges.
#include "footprint/likely_ranges.h"

#include "support/allocation.h"
#include "support/error.h"
#include "support/host_memory.h"

#include <string.h>

enum { RECENT_BASE_COUNT = 8, MAX_RANGE_COUNT = 32 };
// A larger heap block would take longer to upload than the CPU's loop to run.
#define MAX_BLOCK_BYTES_PER_OPERATION 8.0
#define MIN_MARGIN_BYTES ((uint64_t)256)
#define MIN_MARGIN_BYTES_WITHOUT_BASE (16 * KIB)

struct prediction {
  uint64_t base;
  uint64_t block_bytes; // Of the heap block at `base`; zero if there is none.
  struct intervals bytes;
};

struct access_prediction {
  struct prediction recent[RECENT_BASE_COUNT]; // Most recently used first.
  // For this invocation: bytes that it is known to access, those together with
  // the bytes between misses, and how often the prediction has been extended.
  struct intervals required;
  struct intervals spanned;
  unsigned extension_count;
};

static struct interval get_hull(const struct intervals *set) {
  return set->count ? (struct interval){set->items[0].begin,
                                        set->items[set->count - 1].end}
                    : (struct interval){};
}

static void fill_gaps(struct intervals *set) {
  intervals_add(set, get_hull(set));
}

static uint64_t get_base(const struct footprint *footprint, size_t access) {
  uint32_t array = footprint->region->accesses[access].array;
  return (uintptr_t)footprint->descriptor->layouts[array].base;
}

// Prediction ------------------------------------------------------------------

// Moves the entry for `base` to the front. Returns false if it is a new one.
static bool select_entry(struct prediction *recent, uint64_t base) {
  size_t index = 0;
  while (index + 1 < RECENT_BASE_COUNT && recent[index].base != base)
    index++;
  struct prediction entry = recent[index];
  memmove(recent + 1, recent, index * sizeof *recent);
  recent[0] = entry;
  recent[0].base = base;
  return entry.base == base;
}

static void predict_from_base(struct prediction *recent, uint64_t base,
                              double work) {
  uint64_t block_bytes = guess_heap_block_size(base);
  if (select_entry(recent, base) && recent->block_bytes == block_bytes)
    return;
  recent->block_bytes = block_bytes;
  intervals_clear(&recent->bytes);
  struct interval range = {base, base + block_bytes};
  if (!block_bytes && !recent[1].block_bytes) {
    struct interval latest = get_hull(&recent[1].bytes);
    range = (struct interval){latest.begin - recent[1].base + base,
                              latest.end - recent[1].base + base};
  }
  if ((double)interval_get_size(range) <=
          (double)MIB + (MAX_BLOCK_BYTES_PER_OPERATION * work) &&
      range.begin < range.end && is_mapped(range))
    intervals_add(&recent->bytes, range);
}

// Kernels also check the boxed accesses of an array that has records.
static void require_boxes(struct intervals *required,
                          const struct footprint *footprint, uint32_t array) {
  FOR_EACH_ACCESS_RANGE (range, footprint)
    if (range->access->array == array && !access_is_inspected(range->access))
      intervals_add(required, range->bytes.hull);
  fill_gaps(required);
}

void likely_ranges_predict(struct likely_ranges *ranges,
                           const struct footprint *footprint) {
  if (!ranges->accesses)
    ranges->accesses =
        allocate_array(footprint->count, sizeof *ranges->accesses);
  for (size_t i = 0; i < footprint->count; i++) {
    const struct polylift_access *access = footprint->ranges[i].access;
    struct access_prediction *prediction = &ranges->accesses[i];
    if (!access_is_inspected(access))
      continue;
    intervals_clear(&prediction->required);
    intervals_clear(&prediction->spanned);
    prediction->extension_count = 0;
    if (get_base(footprint, i))
      predict_from_base(prediction->recent, get_base(footprint, i),
                        footprint->descriptor->cost.work);
    if (access->flags & POLYLIFT_RECORDED)
      require_boxes(&prediction->required, footprint, access->array);
  }
}

// Overlap ---------------------------------------------------------------------

static bool must_be_disjoint(const struct access_range *a,
                             const struct access_range *b) {
  return a->access->array != b->access->array &&
         (access_is_write(a->access) || access_is_write(b->access));
}

// Returns the address that an access is most certain to need, or UINT64_MAX.
static uint64_t get_anchor(const struct access_prediction *prediction) {
  if (prediction->required.count)
    return prediction->required.items[0].begin;
  return prediction->recent->base ? prediction->recent->base : UINT64_MAX;
}

// Keeps the interval that contains `anchor`, or else the largest.
static void keep_one_interval(struct intervals *set, uint64_t anchor) {
  struct interval kept = {};
  FOR_EACH_INTERVAL (range, set) {
    bool has_anchor = range->begin <= anchor && anchor < range->end;
    if (has_anchor || interval_get_size(*range) > interval_get_size(kept))
      kept = *range;
    if (has_anchor)
      break;
  }
  intervals_clear(set);
  intervals_add(set, kept);
}

// Sets `range` to the predicted and the required bytes.
static void publish_range(struct access_prediction *prediction,
                          struct access_range *range) {
  struct intervals *bytes = &prediction->recent->bytes;
  if (bytes->count > MAX_RANGE_COUNT)
    intervals_clear(bytes);
  intervals_add_all(bytes, &prediction->required);
  if (prediction->recent->base)
    keep_one_interval(bytes, get_anchor(prediction));
  range->bytes = strided_range_from_interval(get_hull(bytes));
  range->inspected = range->coalesced = bytes;
}

// Removes the bytes that other arrays are known to use from access `index`.
static void remove_known_bytes(struct likely_ranges *ranges,
                               struct footprint *footprint, size_t index) {
  struct access_range *range = &footprint->ranges[index];
  struct intervals *bytes = &ranges->accesses[index].recent->bytes;
  FOR_EACH_ACCESS_RANGE (other, footprint) {
    if (!must_be_disjoint(range, other) ||
        !access_ranges_may_overlap(range, other))
      continue;
    const struct access_prediction *prediction =
        &ranges->accesses[other - footprint->ranges];
    uint64_t base = prediction->recent->base;
    if (!other->inspected)
      intervals_remove(bytes, other->bytes.hull);
    else if (!prediction->required.count)
      intervals_remove(bytes, (struct interval){base, base + 1});
    intervals_remove_all(bytes, &prediction->required);
    intervals_remove_all(bytes, &prediction->spanned);
  }
  publish_range(&ranges->accesses[index], range);
}

// Arrays extend upwards, so the lower one keeps bytes that both predict.
static void remove_contested_bytes(struct likely_ranges *ranges,
                                   struct footprint *footprint, size_t index) {
  struct access_range *range = &footprint->ranges[index];
  struct access_prediction *prediction = &ranges->accesses[index];
  FOR_EACH_ACCESS_RANGE (other, footprint)
    if (other->inspected && must_be_disjoint(range, other) &&
        get_anchor(&ranges->accesses[other - footprint->ranges]) <=
            get_anchor(prediction))
      intervals_remove_all(&prediction->recent->bytes, other->inspected);
  publish_range(prediction, range);
}

void likely_ranges_apply(struct likely_ranges *ranges,
                         struct footprint *footprint) {
  for (size_t i = 0; i < footprint->count; i++)
    if (access_is_inspected(footprint->ranges[i].access))
      publish_range(&ranges->accesses[i], &footprint->ranges[i]);
  for (size_t i = 0; i < footprint->count; i++)
    if (footprint->ranges[i].inspected)
      remove_known_bytes(ranges, footprint, i);
  for (size_t i = 0; i < footprint->count; i++)
    if (footprint->ranges[i].inspected)
      remove_contested_bytes(ranges, footprint, i);
}

// An array that is passed twice is all but certain to overlap itself, and
// rejecting it here saves the launch that would show that.
static bool check_bases(const struct footprint *footprint) {
  FOR_EACH_ACCESS_RANGE (range, footprint) {
    uint64_t base = get_base(footprint, range - footprint->ranges);
    if (!range->inspected || !base)
      continue;
    FOR_EACH_ACCESS_RANGE (other, footprint)
      if (must_be_disjoint(range, other) && !other->inspected &&
          get_base(footprint, other - footprint->ranges) == base &&
          other->bytes.hull.begin == base)
        return set_array_overlap_error(footprint, range, other);
  }
  return true;
}

bool likely_ranges_check_overlap(const struct footprint *footprint) {
  return check_bases(footprint) &&
         footprint_check_overlap(footprint, MIXED_PAIRS) &&
         footprint_check_overlap(footprint, INSPECTED_PAIRS);
}

// Extension -------------------------------------------------------------------

// Adds up to `margin` mapped bytes on each side of `range`, within `limits`.
static struct interval add_margins(struct interval range, uint64_t margin,
                                   struct interval limits) {
  uint64_t below = MIN(margin, range.begin - limits.begin);
  uint64_t above = MIN(margin, limits.end - range.end);
  while (below && !is_mapped((struct interval){range.begin - below, range.end}))
    below /= 2;
  while (above && !is_mapped((struct interval){range.begin, range.end + above}))
    above /= 2;
  return (struct interval){range.begin - below, range.end + above};
}

// The margin starts at 1/16 of the range, and grows to four times the range.
static uint64_t get_margin(const struct access_prediction *prediction) {
  unsigned shift = 2 * MIN(prediction->extension_count, 3);
  return (intervals_count_bytes(&prediction->recent->bytes) << shift) / 16;
}

static bool extend_range(struct access_prediction *prediction,
                         struct interval missed) {
  struct prediction *current = prediction->recent;
  intervals_add(&prediction->required, missed);
  fill_gaps(&prediction->required);
  struct interval required = get_hull(&prediction->required);
  if (!is_mapped(required))
    return false;
  intervals_add(&current->bytes, required);
  fill_gaps(&current->bytes);
  if (!is_mapped(get_hull(&current->bytes))) {
    intervals_clear(&current->bytes);
    intervals_add(&current->bytes, required);
  }
  struct interval range = get_hull(&current->bytes);
  uint64_t block_end = current->base + current->block_bytes;
  struct interval limits = {range.begin >= current->base ? current->base : 0,
                            range.end <= block_end ? block_end : ADDRESS_LIMIT};
  uint64_t margin = MAX(get_margin(prediction), MIN_MARGIN_BYTES);
  intervals_add(&current->bytes, add_margins(range, margin, limits));
  return true;
}

// The misses at the two ends of `missed` may be in unrelated objects.
static bool extend_range_set(struct access_prediction *prediction,
                             struct interval missed, uint32_t width) {
  struct intervals *bytes = &prediction->recent->bytes;
  struct interval ends[] = {{missed.begin, missed.begin + width},
                            {missed.end - width, missed.end}};
  if (!is_mapped(ends[0]) || !is_mapped(ends[1]))
    return false;
  uint64_t margin =
      MAX(4 * get_margin(prediction), MIN_MARGIN_BYTES_WITHOUT_BASE);
  if (is_mapped(missed))
    intervals_add(&prediction->spanned, missed);
  intervals_add_all(bytes, &prediction->spanned);
  for (size_t i = 0; i < COUNT_OF(ends); i++) {
    intervals_add(&prediction->required, ends[i]);
    intervals_add(bytes, add_margins(ends[i], margin,
                                     (struct interval){0, ADDRESS_LIMIT}));
  }
  return true;
}

bool likely_ranges_extend(struct likely_ranges *ranges,
                          const struct footprint *footprint, size_t access,
                          struct interval missed) {
  struct access_prediction *prediction = &ranges->accesses[access];
  // A miss inside the range is a misaligned access.
  if (missed.begin >= missed.end || missed.end > ADDRESS_LIMIT ||
      intervals_contain(&prediction->recent->bytes, missed))
    return false;
  bool is_valid =
      prediction->recent->base
          ? extend_range(prediction, missed)
          : extend_range_set(prediction, missed,
                             footprint->ranges[access].access->width);
  prediction->extension_count++;
  return is_valid;
}

// One scratch buffer holds the report, a polylift_miss for each access, the
// records, and the range tables. All but the tables start as zeros.
#include "execution/access_checks.h"

#include "memory/device_memory.h"
#include "memory/transfer.h"
#include "support/allocation.h"
#include "support/error.h"
#include "trace/log.h"

#include <inttypes.h>
#include <stdlib.h>

// A round of misses extends at least one array, and an array needs few rounds.
enum { BASE_RETRY_LIMIT = 8, RETRIES_PER_ARRAY = 4 };

static uint64_t get_report_size(const struct footprint *footprint) {
  return sizeof(struct polylift_check_report) +
         (footprint->count * sizeof(struct polylift_miss));
}

static uint64_t get_records_size(const struct invocation *invocation,
                                 const struct access_range *range,
                                 struct interval bytes) {
  if (!invocation->is_speculative ||
      !(range->access->flags & POLYLIFT_RECORDED))
    return 0;
  return (interval_get_size(bytes) / range->access->width + 1) *
         sizeof(uint64_t);
}

static struct polylift_layout *get_layout(const struct invocation *invocation,
                                          const struct access_range *range) {
  return &invocation->descriptor->layouts[range->access->array];
}

// The next free device addresses.
struct buffer_cursor {
  uint64_t records;
  uint64_t tables;
};

static struct polylift_range describe_range(const struct invocation *invocation,
                                            const struct access_range *range,
                                            struct interval bytes,
                                            struct buffer_cursor *cursor) {
  uint64_t records_size = get_records_size(invocation, range, bytes);
  cursor->records += records_size;
  return (struct polylift_range){
      .begin = bytes.begin,
      .size = interval_get_size(bytes),
      .device_begin =
          address_map_translate(&invocation->device->memory->data, bytes.begin),
      .device_records = records_size ? cursor->records - records_size : 0};
}

static bool describe_ranges(const struct invocation *invocation,
                            const struct access_range *range,
                            struct buffer_cursor *cursor) {
  struct polylift_layout *layout = get_layout(invocation, range);
  const struct intervals *set = range->inspected;
  if (layout->base) {
    layout->range =
        describe_range(invocation, range, range->bytes.hull, cursor);
    return true;
  }
  struct polylift_range *table = allocate_array(set->count + 1, sizeof *table);
  size_t table_size = (set->count + 1) * sizeof *table;
  for (size_t i = 0; i < set->count; i++)
    table[i] = describe_range(invocation, range, set->items[i], cursor);
  layout->range = table[0];
  layout->device_ranges = cursor->tables;
  cursor->tables += table_size;
  bool is_copied = copy_to_device(invocation->device, layout->device_ranges,
                                  table, table_size);
  free(table);
  return is_copied;
}

bool access_checks_prepare(const struct invocation *invocation) {
  const struct footprint *footprint = &invocation->footprint;
  uint64_t cleared_size = get_report_size(footprint);
  uint64_t tables_size = 0;
  FOR_EACH_ACCESS_RANGE (range, footprint) {
    if (!range->inspected)
      continue;
    FOR_EACH_INTERVAL (bytes, range->inspected)
      cleared_size += get_records_size(invocation, range, *bytes);
    // An empty range has one record too.
    cleared_size += sizeof(uint64_t);
    tables_size +=
        (range->inspected->count + 1) * sizeof(struct polylift_range);
  }
  uint64_t buffer = scratch_get_buffer(invocation->device, SCRATCH_CHECKS,
                                       cleared_size + tables_size);
  if (!buffer ||
      (invocation->is_speculative &&
       !driver_fill(invocation->device->driver, buffer, 0, cleared_size)))
    return false;
  invocation->descriptor->device_report = buffer;
  struct buffer_cursor cursor = {buffer + get_report_size(footprint),
                                 buffer + cleared_size};
  FOR_EACH_ACCESS_RANGE (range, footprint)
    if (range->inspected && !describe_ranges(invocation, range, &cursor))
      return false;
  return true;
}

static bool has_retries_left(const struct invocation *invocation) {
  unsigned limit = BASE_RETRY_LIMIT;
  FOR_EACH_ACCESS_RANGE (range, &invocation->footprint)
    limit += range->inspected ? RETRIES_PER_ARRAY : 0;
  return invocation->retry_count < limit;
}

static enum check_result extend_ranges(const struct invocation *invocation,
                                       const struct polylift_miss *misses) {
  const struct footprint *footprint = &invocation->footprint;
  enum check_result result = CHECKS_PASSED;
  for (size_t i = 0; i < footprint->count; i++) {
    if (!misses[i].complemented_begin && !misses[i].end)
      continue;
    struct interval missed = {~misses[i].complemented_begin, misses[i].end};
    const char *name = get_array_name(footprint, &footprint->ranges[i]);
    log_message(&invocation->state->statistics->location,
                "'%s' missed its range between %#" PRIx64 " and %#" PRIx64,
                name, missed.begin, missed.end);
    if (!has_retries_left(invocation) ||
        !likely_ranges_extend(&invocation->state->likely_ranges, footprint, i,
                              missed)) {
      set_error(REASON_RangeMiss,
                "the accesses to '%s' are misaligned, or fit no mapped range",
                name);
      return CHECKS_REJECTED;
    }
    result = CHECKS_EXTENDED;
  }
  return result;
}

enum check_result access_checks_evaluate(const struct invocation *invocation) {
  uint64_t size = get_report_size(&invocation->footprint);
  struct polylift_check_report *report = allocate_array(1, size);
  enum check_result result = CHECKS_UNREADABLE;
  if (copy_to_host(invocation->device, report,
                   invocation->descriptor->device_report, size)) {
    result = extend_ranges(invocation, (const void *)(report + 1));
    // The zeros that a miss reads can cause a conflict.
    if (result != CHECKS_EXTENDED && report->has_conflict) {
      set_error(REASON_IterationConflict,
                "different iterations touch the same element");
      result = CHECKS_REJECTED;
    }
  }
  free(report);
  return result;
}

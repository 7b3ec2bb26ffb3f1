#include "footprint/accessed_ranges.h"

#include "footprint/footprint.h"
#include "support/allocation.h"
#include "support/error.h"
#include "support/thread_pool.h"

#include <stdlib.h>

// The largest gap that malloc leaves between adjacent blocks.
enum { MALLOC_OVERHEAD = 24 };

// Less work than this finishes before another thread has woken.
#define WORK_PER_THREAD 5e5
// A sample has this much work, within these fractions of the loop's.
#define SAMPLE_WORK 1e6
enum { MIN_SAMPLE_DIVISOR = 8, MAX_SAMPLE_DIVISOR = 256 };

struct row {
  const void *key;      // The address of the row's pointer.
  struct interval hull; // Ends at zero in a free entry.
};

// An open-addressed hash table, at most half full.
struct row_table {
  struct row *latest;
  const void *latest_key;
  bool keeps_rows_separate; // Otherwise a row may merge with its predecessor.
  struct row *entries;
  size_t count;
  size_t capacity; // A power of two.
};

// One slice's records.
struct polylift_inspection {
  uint64_t record_count;
  struct conflicts *conflicts; // Null if the records go to `log`.
  struct access_log log;
  struct row_table accesses[];
};

static struct row *find_entry(const struct row_table *table, const void *key) {
  for (size_t i = ((uintptr_t)key * 0x9e3779b97f4a7c15U) >> 32;; i++) {
    struct row *row = &table->entries[i & (table->capacity - 1)];
    if (!row->hull.end || row->key == key)
      return row;
  }
}

static void grow_table(struct row_table *table) {
  struct row_table old = *table;
  table->capacity = MAX(2 * old.capacity, 8);
  table->entries = allocate_array(table->capacity, sizeof *table->entries);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.entries[i].hull.end)
      *find_entry(table, old.entries[i].key) = old.entries[i];
  free(old.entries);
}

static void extend_row(struct row *row, struct interval range) {
  row->hull.begin = MIN(row->hull.begin, range.begin);
  row->hull.end = MAX(row->hull.end, range.end);
}

// Not inlined, so that polylift_record_range needs no stack frame.
[[gnu::noinline]] static void record_other_row(struct row_table *table,
                                               const void *key,
                                               struct interval range) {
  table->latest_key = key;
  if (table->latest && !table->keeps_rows_separate &&
      range.begin >= table->latest->hull.begin &&
      range.begin <= table->latest->hull.end + MALLOC_OVERHEAD) {
    extend_row(table->latest, range);
    return;
  }
  if (2 * (table->count + 1) > table->capacity)
    grow_table(table);
  table->latest = find_entry(table, key);
  if (!table->latest->hull.end) {
    *table->latest = (struct row){key, range};
    table->count++;
  }
  extend_row(table->latest, range);
}

void polylift_record_range(struct polylift_inspection *inspection,
                           uint32_t access, const void *row, const char *begin,
                           const char *end) {
  struct row_table *table = &inspection->accesses[access];
  struct interval range = {(uintptr_t)begin, (uintptr_t)end};
  inspection->record_count++;
  if (range.begin >= range.end)
    return;
  if (table->latest && table->latest_key == row)
    extend_row(table->latest, range);
  else
    record_other_row(table, row, range);
}

void polylift_record_access(struct polylift_inspection *inspection,
                            uint64_t scope, uint64_t iteration,
                            const char *address, uint32_t bytes,
                            uint32_t element_shift, uint32_t writes) {
  uint64_t last = ((uintptr_t)address + bytes - 1) >> element_shift;
  inspection->record_count++;
  for (uint64_t element = (uintptr_t)address >> element_shift; element <= last;
       element++)
    if (inspection->conflicts)
      conflicts_record(inspection->conflicts, scope, element, iteration,
                       writes);
    else
      access_log_add(&inspection->log, scope, iteration, element, writes);
}

static struct polylift_inspection *
create_slice(struct accessed_ranges *ranges) {
  const struct polylift_region *region = ranges->region;
  struct polylift_inspection *slice = allocate_array(
      1, sizeof *slice + (region->access_count * sizeof(struct row_table)));
  if (!(region->flags & POLYLIFT_LEVEL_SETS))
    slice->conflicts = &ranges->conflicts;
  for (uint32_t i = 0; i < region->access_count; i++)
    slice->accesses[i].keeps_rows_separate =
        region->arrays[region->accesses[i].array].forbids_self_overlap;
  return slice;
}

struct inspection_job {
  struct accessed_ranges *ranges;
  const uint64_t *arguments;
  atomic_uint next_slice;
  atomic_bool is_rejected;
};

static void inspect_slices(unsigned, void *argument) {
  struct inspection_job *job = argument;
  struct accessed_ranges *ranges = job->ranges;
  for (unsigned i; (i = job->next_slice++) < INSPECTOR_SLICE_COUNT;) {
    ranges->slices[i] = create_slice(ranges);
    if (!ranges->region->inspect(job->arguments, ranges->slices[i], i,
                                 INSPECTOR_SLICE_COUNT))
      job->is_rejected = true;
    ranges->logs[i] = ranges->slices[i]->log;
  }
}

struct row_list {
  struct row *rows;
  size_t count;
  size_t capacity;
};

static void append_rows(struct row_list *list,
                        const struct accessed_ranges *ranges, uint32_t access) {
  for (size_t slice = 0; slice < INSPECTOR_SLICE_COUNT; slice++) {
    const struct row_table *table = &ranges->slices[slice]->accesses[access];
    RESERVE(list->rows, list->capacity, list->count + table->count);
    for (size_t i = 0; i < table->capacity; i++)
      if (table->entries[i].hull.end)
        list->rows[list->count++] = table->entries[i];
  }
}

static int compare_row_addresses(const void *a, const void *b) {
  uint64_t left = ((const struct row *)a)->hull.begin;
  uint64_t right = ((const struct row *)b)->hull.begin;
  return (left > right) - (left < right);
}

static void sort_rows(struct row_list *list) {
  if (list->count)
    qsort(list->rows, list->count, sizeof *list->rows, compare_row_addresses);
}

// `list` is a reusable buffer.
static bool check_array(const struct accessed_ranges *ranges, uint32_t index,
                        struct row_list *list) {
  const struct polylift_region *region = ranges->region;
  const struct polylift_array *array = &region->arrays[index];
  list->count = 0;
  for (uint32_t i = 0; i < region->access_count; i++)
    if (region->accesses[i].array == index)
      append_rows(list, ranges, i);
  if (array->forbids_self_overlap)
    sort_rows(list);
  struct row highest = {};
  for (size_t i = 0; i < list->count; i++) {
    struct row row = list->rows[i];
    if (row.hull.end > ADDRESS_LIMIT)
      return set_address_overflow_error(array->name);
    if (array->forbids_self_overlap && row.hull.begin < highest.hull.end &&
        row.key != highest.key)
      return set_error(REASON_RowOverlap, "two rows of '%s' overlap",
                       array->name);
    if (row.hull.end > highest.hull.end)
      highest = row;
  }
  return true;
}

static bool check_arrays(const struct accessed_ranges *ranges) {
  struct row_list list = {};
  bool is_valid = true;
  for (uint32_t i = 0; is_valid && i < ranges->region->array_count; i++)
    is_valid = check_array(ranges, i, &list);
  free(list.rows);
  return is_valid;
}

bool accessed_ranges_find(struct accessed_ranges *ranges,
                          const struct polylift_region *region,
                          const struct polylift_invocation *descriptor) {
  ranges->region = region;
  conflicts_init(&ranges->conflicts, descriptor->cost.work);
  struct inspection_job job = {ranges, descriptor->inspector_arguments, 0,
                               false};
  double thread_count = 1 + (descriptor->cost.work / WORK_PER_THREAD);
  thread_pool_run((unsigned)MIN(thread_count, get_worker_count()),
                  inspect_slices, &job);
  if (job.is_rejected)
    return set_error(
        REASON_InspectorRejected,
        "the loop's indices or pointers rule out running it in parallel");
  if (ranges->conflicts.found)
    return set_error(REASON_IterationConflict,
                     "different iterations touch the same element%s",
                     region->flags & POLYLIFT_ASSUMES_INDEPENDENCE
                         ? ""
                         : ", although an annotation calls the loop parallel");
  return check_arrays(ranges);
}

bool accessed_ranges_sample(const struct polylift_region *region,
                            const struct polylift_invocation *descriptor) {
  double divisor = descriptor->cost.work / SAMPLE_WORK;
  divisor = MIN(MAX(divisor, MIN_SAMPLE_DIVISOR), MAX_SAMPLE_DIVISOR);
  struct accessed_ranges ranges = {.region = region};
  conflicts_init(&ranges.conflicts, descriptor->cost.work / divisor);
  struct polylift_inspection *slice = create_slice(&ranges);
  region->inspect(descriptor->inspector_arguments, slice, 0, (uint64_t)divisor);
  bool has_conflict = ranges.conflicts.found;
  free(slice);
  conflicts_destroy(&ranges.conflicts);
  return !has_conflict ||
         set_error(REASON_IterationConflict,
                   "the loop's first iterations touch the same element");
}

void accessed_ranges_collect(const struct accessed_ranges *ranges,
                             uint32_t access, struct intervals *bytes) {
  struct row_list list = {};
  append_rows(&list, ranges, access);
  sort_rows(&list);
  for (size_t i = 0; i < list.count; i++)
    intervals_add(bytes, list.rows[i].hull);
  free(list.rows);
}

uint64_t accessed_ranges_destroy(struct accessed_ranges *ranges) {
  uint64_t record_count = 0;
  for (size_t i = 0; i < INSPECTOR_SLICE_COUNT; i++) {
    struct polylift_inspection *slice = ranges->slices[i];
    record_count += slice->record_count;
    for (uint32_t access = 0; access < ranges->region->access_count; access++)
      free(slice->accesses[access].entries);
    free(slice->log.entries);
    free(slice);
  }
  conflicts_destroy(&ranges->conflicts);
  return record_count;
}

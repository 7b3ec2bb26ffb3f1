// An iteration's level is one more than that of the latest earlier iteration
// that it conflicts with. One pass in program order finds it, by keeping the
// highest level that has read, and that has written, each element.
#include "footprint/level_sets.h"

#include "support/allocation.h"
#include "support/error.h"

#include <stdlib.h>

// A log is a sequence of segments. Each is a header with the iteration, and
// then that iteration's accesses.
#define HEADER_BIT ((uint64_t)1 << 63)
#define WRITE_BIT ((uint64_t)1 << 62)
enum { SCOPE_SHIFT = 48 };
#define ELEMENT_MASK (((uint64_t)1 << SCOPE_SHIFT) - 1)

// A few small levels, as on a coarse grid, cost less than moving the data.
enum { MIN_MEAN_LEVEL_SIZE = 4, MAX_SMALL_LEVEL_COUNT = 256 };
#define MAX_ITERATION_COUNT ((uint64_t)1 << 30)
#define MAX_ELEMENT_COUNT ((uint64_t)1 << 30)

struct segment_span {
  const uint64_t *begin;
  const uint64_t *end;
  uint64_t iteration;
};

// The state of one array. Levels count from one here, so zero means none.
struct element_levels {
  struct interval elements;
  struct last_use {
    uint32_t read;
    uint32_t write;
  } *uses;
};

struct level_builder {
  struct segment_span *segments;
  size_t segment_count;
  size_t segment_capacity;
  struct element_levels *scopes;
  size_t scope_count;
  size_t scope_capacity;
};

void access_log_add(struct access_log *log, uint64_t scope, uint64_t iteration,
                    uint64_t element, bool is_write) {
  RESERVE(log->entries, log->capacity, log->count + 2);
  if (!log->count || log->iteration != iteration)
    log->entries[log->count++] = HEADER_BIT | iteration;
  log->iteration = iteration;
  log->entries[log->count++] = (is_write ? WRITE_BIT : 0) |
                               (scope << SCOPE_SHIFT) |
                               (element & ELEMENT_MASK);
}

static size_t get_scope(uint64_t entry) {
  return (entry & ~WRITE_BIT) >> SCOPE_SHIFT;
}

static void add_element(struct level_builder *builder, uint64_t entry) {
  size_t scope = get_scope(entry);
  RESERVE(builder->scopes, builder->scope_capacity, scope + 1);
  while (builder->scope_count <= scope)
    builder->scopes[builder->scope_count++] =
        (struct element_levels){{UINT64_MAX, 0}, nullptr};
  struct interval *elements = &builder->scopes[scope].elements;
  elements->begin = MIN(elements->begin, entry & ELEMENT_MASK);
  elements->end = MAX(elements->end, (entry & ELEMENT_MASK) + 1);
}

static void add_log(struct level_builder *builder,
                    const struct access_log *log) {
  for (size_t i = 0; i < log->count;) {
    struct segment_span segment = {.begin = &log->entries[i + 1],
                                   .iteration = log->entries[i] & ~HEADER_BIT};
    for (i++; i < log->count && !(log->entries[i] & HEADER_BIT); i++)
      add_element(builder, log->entries[i]);
    segment.end = &log->entries[i];
    RESERVE(builder->segments, builder->segment_capacity,
            builder->segment_count + 1);
    builder->segments[builder->segment_count++] = segment;
  }
}

static int compare_iterations(const void *a, const void *b) {
  uint64_t left = ((const struct segment_span *)a)->iteration;
  uint64_t right = ((const struct segment_span *)b)->iteration;
  return (left > right) - (left < right);
}

static bool allocate_uses(const struct level_builder *builder) {
  for (size_t i = 0; i < builder->scope_count; i++) {
    struct element_levels *scope = &builder->scopes[i];
    if (!scope->elements.end)
      continue;
    uint64_t count = interval_get_size(scope->elements);
    if (count > MAX_ELEMENT_COUNT)
      return false;
    scope->uses = allocate_array(count, sizeof *scope->uses);
  }
  return true;
}

static struct last_use *find_use(const struct level_builder *builder,
                                 uint64_t entry) {
  const struct element_levels *scope = &builder->scopes[get_scope(entry)];
  return &scope->uses[(entry & ELEMENT_MASK) - scope->elements.begin];
}

// Returns the level, from zero, of the iteration with the segments in
// [first, last).
static uint32_t assign_level(const struct level_builder *builder,
                             const struct segment_span *first,
                             const struct segment_span *last) {
  uint32_t level = 0;
  for (auto segment = first; segment != last; segment++)
    for (auto entry = segment->begin; entry != segment->end; entry++) {
      const struct last_use *use = find_use(builder, *entry);
      level = MAX(level, use->write);
      if (*entry & WRITE_BIT)
        level = MAX(level, use->read);
    }
  for (auto segment = first; segment != last; segment++)
    for (auto entry = segment->begin; entry != segment->end; entry++) {
      struct last_use *use = find_use(builder, *entry);
      uint32_t *latest = *entry & WRITE_BIT ? &use->write : &use->read;
      *latest = MAX(*latest, level + 1);
    }
  return level;
}

// Sorts the iterations by their levels, which are in `assigned`.
static void fill_table(struct level_sets *levels, const uint32_t *assigned) {
  size_t start_count = levels->level_count + 1;
  uint32_t *starts = allocate_array(start_count + levels->iteration_count,
                                    sizeof *levels->table);
  for (size_t i = 0; i < levels->iteration_count; i++)
    starts[assigned[i]]++;
  for (size_t level = 1; level < start_count; level++)
    starts[level] += starts[level - 1];
  for (size_t i = levels->iteration_count; i-- > 0;)
    starts[start_count + --starts[assigned[i]]] = (uint32_t)i;
  levels->table = starts;
}

// Returns whether there is a table.
static bool build_levels(struct level_sets *levels,
                         const struct level_builder *builder) {
  const struct segment_span *end = builder->segments + builder->segment_count;
  levels->iteration_count = end[-1].iteration + 1;
  if (levels->iteration_count > MAX_ITERATION_COUNT || !allocate_uses(builder))
    return false;
  uint32_t *assigned =
      allocate_array(levels->iteration_count, sizeof *assigned);
  for (const struct segment_span *next = builder->segments; next != end;) {
    const struct segment_span *first = next;
    while (next != end && next->iteration == first->iteration)
      next++;
    assigned[first->iteration] = assign_level(builder, first, next);
    levels->level_count =
        MAX(levels->level_count, (size_t)assigned[first->iteration] + 1);
  }
  if (levels->level_count <= MAX_SMALL_LEVEL_COUNT ||
      levels->level_count * MIN_MEAN_LEVEL_SIZE <= levels->iteration_count)
    fill_table(levels, assigned);
  free(assigned);
  return levels->table;
}

bool level_sets_compute(struct level_sets *levels,
                        const struct access_log *logs, size_t log_count) {
  struct level_builder builder = {};
  for (size_t i = 0; i < log_count; i++)
    add_log(&builder, &logs[i]);
  *levels = (struct level_sets){.level_count = 1};
  if (!builder.segment_count) {
    fill_table(levels, nullptr);
    return true;
  }
  qsort(builder.segments, builder.segment_count, sizeof *builder.segments,
        compare_iterations);
  bool is_parallel = build_levels(levels, &builder);
  for (size_t i = 0; i < builder.scope_count; i++)
    free(builder.scopes[i].uses);
  free(builder.scopes);
  free(builder.segments);
  return is_parallel ||
         set_error(REASON_IterationConflict,
                   "too few iterations are independent of each other");
}

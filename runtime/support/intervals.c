#include "support/intervals.h"

#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

size_t intervals_find_index(const struct intervals *set, uint64_t address) {
  size_t low = 0;
  size_t high = set->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (set->items[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

// Replaces the items from `first` up to `last` with `count` new ones.
static void replace_items(struct intervals *set, size_t first, size_t last,
                          const struct interval *items, size_t count) {
  size_t tail = set->count - last;
  RESERVE(set->items, set->capacity, first + count + tail);
  if (tail && first + count != last)
    memmove(set->items + first + count, set->items + last,
            tail * sizeof *items);
  for (size_t i = 0; i < count; i++)
    set->items[first + i] = items[i];
  set->count = first + count + tail;
}

void intervals_add(struct intervals *set, struct interval range) {
  if (range.begin >= range.end)
    return;
  if (!set->count && set->capacity) { // Usual for a set that was just cleared.
    set->items[set->count++] = range;
    return;
  }
  size_t first = range.begin ? intervals_find_index(set, range.begin - 1) : 0;
  size_t last = first;
  for (; last < set->count && set->items[last].begin <= range.end; last++) {
    range.begin = MIN(range.begin, set->items[last].begin);
    range.end = MAX(range.end, set->items[last].end);
  }
  replace_items(set, first, last, &range, 1);
}

void intervals_add_all(struct intervals *set, const struct intervals *other) {
  FOR_EACH_INTERVAL (range, other)
    intervals_add(set, *range);
}

void intervals_remove(struct intervals *set, struct interval range) {
  size_t first = intervals_find_index(set, range.begin);
  size_t last = first;
  while (last < set->count && set->items[last].begin < range.end)
    last++;
  if (first == last || range.begin >= range.end)
    return;
  struct interval kept[2];
  size_t count = 0;
  if (set->items[first].begin < range.begin)
    kept[count++] = (struct interval){set->items[first].begin, range.begin};
  if (set->items[last - 1].end > range.end)
    kept[count++] = (struct interval){range.end, set->items[last - 1].end};
  replace_items(set, first, last, kept, count);
}

void intervals_remove_all(struct intervals *set,
                          const struct intervals *other) {
  if (other->count == 1) {
    intervals_remove(set, other->items[0]);
  } else if (intervals_overlap_any(set, other)) {
    // Rebuilding only appends, whereas each removal would shift the tail.
    struct intervals rest = {};
    FOR_EACH_INTERVAL (range, set)
      FOR_EACH_OUTSIDE (piece, other, *range)
        intervals_add(&rest, piece);
    intervals_free(set);
    *set = rest;
  }
}

void intervals_free(struct intervals *set) {
  free(set->items);
  *set = (struct intervals){};
}

bool intervals_contain(const struct intervals *set, struct interval range) {
  size_t i = intervals_find_index(set, range.begin);
  return range.begin >= range.end ||
         (i < set->count && set->items[i].begin <= range.begin &&
          set->items[i].end >= range.end);
}

bool intervals_overlap(const struct intervals *set, struct interval range) {
  struct interval piece;
  return intervals_next_inside(set, &range, &piece);
}

bool intervals_overlap_any(const struct intervals *a,
                           const struct intervals *b) {
  const struct intervals *smaller = a->count < b->count ? a : b;
  FOR_EACH_INTERVAL (range, smaller)
    if (intervals_overlap(smaller == a ? b : a, *range))
      return true;
  return false;
}

uint64_t intervals_count_bytes(const struct intervals *set) {
  uint64_t bytes = 0;
  FOR_EACH_INTERVAL (range, set)
    bytes += interval_get_size(*range);
  return bytes;
}

uint64_t intervals_count_bytes_in(const struct intervals *set,
                                  struct interval range) {
  uint64_t bytes = 0;
  FOR_EACH_INSIDE (piece, set, range)
    bytes += interval_get_size(piece);
  return bytes;
}

bool intervals_narrow_gap(const struct intervals *set, struct interval range,
                          struct interval *gap) {
  size_t i = intervals_find_index(set, range.begin);
  if (i > 0)
    gap->begin = MAX(gap->begin, set->items[i - 1].end);
  if (i < set->count)
    gap->end = MIN(gap->end, set->items[i].begin);
  return gap->end >= range.end;
}

bool intervals_next_inside(const struct intervals *set, struct interval *rest,
                           struct interval *piece) {
  size_t i = intervals_find_index(set, rest->begin);
  if (i == set->count)
    return false;
  piece->begin = MAX(rest->begin, set->items[i].begin);
  piece->end = MIN(rest->end, set->items[i].end);
  rest->begin = piece->end;
  return piece->begin < piece->end;
}

bool intervals_next_outside(const struct intervals *set, struct interval *rest,
                            struct interval *piece) {
  size_t i = intervals_find_index(set, rest->begin);
  *piece = *rest;
  if (i < set->count && set->items[i].begin <= piece->begin)
    piece->begin = set->items[i++].end;
  if (i < set->count)
    piece->end = MIN(piece->end, set->items[i].begin);
  rest->begin = piece->end;
  return piece->begin < piece->end;
}

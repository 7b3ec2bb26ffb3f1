#include "coherence/write_log.h"

#include "support/common.h"
#include "support/pages.h"

#include <emmintrin.h>
#include <string.h>

static void add_strided_write(struct write_log *log,
                              const struct strided_range *range) {
  struct strided_write *write = log->strided;
  struct strided_write *end = write + log->strided_count;
  while (write != end && !strided_ranges_equal(&write->range, range))
    write++;
  if (write == end) {
    write->range = *range;
    log->strided_count++;
  }
  intervals_add(&write->pending, range->hull);
}

void write_log_add(struct write_log *log, const struct working_set *set) {
  intervals_add_all(&log->overwritten, &set->overwritten);
  intervals_add_all(&log->shadowed, &set->shadowed);
  for (size_t i = 0; i < set->strided_count; i++)
    add_strided_write(log, set->strided[i]);
}

void write_log_remove(struct write_log *log, const struct intervals *ranges,
                      const struct intervals *dirty) {
  if (!intervals_overlap_any(dirty, ranges))
    return;
  intervals_remove_all(&log->overwritten, ranges);
  intervals_remove_all(&log->shadowed, ranges);
  for (size_t i = log->strided_count; i-- > 0;) {
    struct strided_write *write = &log->strided[i];
    intervals_remove_all(&write->pending, ranges);
    if (intervals_overlap_any(&write->pending, dirty))
      continue;
    // Swapping keeps the emptied set's allocation for reuse.
    intervals_clear(&write->pending);
    struct strided_write removed = *write;
    *write = log->strided[--log->strided_count];
    log->strided[log->strided_count] = removed;
  }
}

static void store_differences(char *host, const char *values,
                              const char *shadow, size_t bytes) {
  enum { VECTOR_BYTES = sizeof(__m128i), FULL_MASK = (1 << VECTOR_BYTES) - 1 };
  size_t i = 0;
  for (; i + VECTOR_BYTES <= bytes; i += VECTOR_BYTES) {
    __m128i after = _mm_loadu_si128((const __m128i *)(values + i));
    __m128i before = _mm_loadu_si128((const __m128i *)(shadow + i));
    unsigned mask =
        FULL_MASK ^ _mm_movemask_epi8(_mm_cmpeq_epi8(after, before));
    if (mask == FULL_MASK) {
      memcpy(host + i, &after, VECTOR_BYTES);
      continue;
    }
    for (; mask; mask &= mask - 1) {
      size_t offset = i + __builtin_ctz(mask);
      host[offset] = values[offset];
    }
  }
  for (; i < bytes; i++)
    if (values[i] != shadow[i])
      host[i] = values[i];
}

void write_log_store(const struct write_log *log, struct interval range,
                     const char *values, const char *shadow) {
  FOR_EACH_INSIDE (piece, &log->overwritten, range) {
    populate_pages(piece);
    memcpy(to_pointer(piece.begin), values + (piece.begin - range.begin),
           interval_get_size(piece));
  }
  FOR_EACH_OUTSIDE (rest, &log->overwritten, range) {
    size_t offset = rest.begin - range.begin;
    if (shadow)
      store_differences(to_pointer(rest.begin), values + offset,
                        shadow + offset, interval_get_size(rest));
    for (size_t i = 0; i < log->strided_count; i++)
      FOR_EACH_INSIDE (piece, &log->strided[i].pending, rest)
        strided_range_store(&log->strided[i].range, piece,
                            values + (piece.begin - range.begin));
  }
}

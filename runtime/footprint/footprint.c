#include "footprint/footprint.h"

#include "support/allocation.h"
#include "support/error.h"

bool set_array_overlap_error(const struct footprint *footprint,
                             const struct access_range *a,
                             const struct access_range *b) {
  bool is_first_written = access_is_write(a->access);
  return set_error(REASON_ArrayOverlap,
                   "the loop writes '%s', which overlaps '%s'",
                   get_array_name(footprint, is_first_written ? a : b),
                   get_array_name(footprint, is_first_written ? b : a));
}

bool set_address_overflow_error(const char *array_name) {
  return set_error(REASON_AddressOverflow,
                   "the subscripts of '%s' reach outside the address space",
                   array_name);
}

bool footprint_compute(struct footprint *footprint,
                       const struct polylift_region *region,
                       const struct polylift_invocation *descriptor) {
  RESERVE(footprint->ranges, footprint->capacity, region->access_count);
  footprint->region = region;
  footprint->descriptor = descriptor;
  footprint->count = region->access_count;
  footprint->levels = nullptr;
  for (size_t i = 0; i < footprint->count; i++) {
    const struct polylift_access *access = &region->accesses[i];
    struct access_range *range = &footprint->ranges[i];
    range->access = access;
    range->inspected = range->coalesced = nullptr;
    if (access_is_inspected(access))
      range->bytes = strided_range_from_interval((struct interval){});
    else if (!strided_range_from_box(
                 &range->bytes, &descriptor->layouts[access->array],
                 &descriptor->boxes[i], region->arrays[access->array].rank,
                 access->width))
      return set_address_overflow_error(get_array_name(footprint, range));
  }
  return true;
}

bool access_ranges_may_overlap(const struct access_range *a,
                               const struct access_range *b) {
  if (!interval_overlaps(a->bytes.hull, b->bytes.hull))
    return false;
  if (a->inspected && b->inspected)
    return intervals_overlap_any(a->inspected, b->inspected);
  if (!a->inspected && !b->inspected)
    return strided_ranges_may_overlap(&a->bytes, &b->bytes);
  const struct strided_range *box = a->inspected ? &b->bytes : &a->bytes;
  const struct intervals *rows = a->inspected ? a->inspected : b->inspected;
  FOR_EACH_INSIDE (piece, rows, box->hull) {
    struct strided_range row = strided_range_from_interval(piece);
    if (strided_ranges_may_overlap(&row, box))
      return true;
  }
  return false;
}

// Returns whether arrays `a` and `b` have the same layout, and the kernels
// allow that.
static bool must_alias(const struct footprint *footprint, uint32_t a,
                       uint32_t b) {
  const struct polylift_array *arrays = footprint->region->arrays;
  const struct polylift_layout *layouts = footprint->descriptor->layouts;
  if (a == b)
    return true;
  bool is_allowed = (b < 64 && (arrays[a].must_alias_mask >> b & 1)) ||
                    (a < 64 && (arrays[b].must_alias_mask >> a & 1));
  if (!is_allowed || !layouts[a].base || layouts[a].base != layouts[b].base ||
      arrays[a].rank != arrays[b].rank)
    return false;
  for (uint32_t d = 0; d < arrays[a].rank; d++)
    if (layouts[a].stride[d] != layouts[b].stride[d])
      return false;
  return true;
}

static bool is_overlap_allowed(const struct footprint *footprint,
                               const struct polylift_access *write,
                               const struct polylift_access *other) {
  if (other->kind == POLYLIFT_PRELOADED)
    return false;
  // The base of an inspected array does not determine where its rows are.
  if (access_is_inspected(write) || access_is_inspected(other))
    return write->array == other->array;
  return must_alias(footprint, write->array, other->array);
}

bool footprint_check_overlap(const struct footprint *footprint,
                             enum access_pairs pairs) {
  FOR_EACH_ACCESS_RANGE (write, footprint) {
    if (!access_is_write(write->access))
      continue;
    FOR_EACH_ACCESS_RANGE (other, footprint) {
      if (interval_overlaps(write->bytes.hull, other->bytes.hull) &&
          (unsigned)access_is_inspected(write->access) +
                  access_is_inspected(other->access) ==
              pairs &&
          !is_overlap_allowed(footprint, write->access, other->access) &&
          access_ranges_may_overlap(write, other))
        return set_array_overlap_error(footprint, write, other);
    }
  }
  return true;
}

// The bounding box of all boxes of one array.
struct bounds {
  int64_t low[POLYLIFT_MAX_RANK];
  int64_t high[POLYLIFT_MAX_RANK];
  uint32_t width;
  __int128 row_end; // The highest byte offset in the last dimension.
};

// Returns false if `array` has no non-empty box.
static bool find_bounds(const struct footprint *footprint, uint32_t array,
                        struct bounds *bounds) {
  uint32_t rank = footprint->region->arrays[array].rank;
  int64_t stride = footprint->descriptor->layouts[array].stride[rank - 1];
  bool found = false;
  FOR_EACH_ACCESS_RANGE (range, footprint) {
    if (access_is_inspected(range->access) || access_range_is_empty(range) ||
        !must_alias(footprint, array, range->access->array))
      continue;
    const struct polylift_box *box =
        &footprint->descriptor->boxes[range - footprint->ranges];
    for (uint32_t d = 0; d < rank; d++) {
      bounds->low[d] =
          found ? MIN(bounds->low[d], box->first[d]) : box->first[d];
      bounds->high[d] =
          found ? MAX(bounds->high[d], box->last[d]) : box->last[d];
    }
    uint32_t width = range->access->width;
    __int128 end = ((__int128)box->last[rank - 1] * stride) + width;
    bounds->row_end = found ? MAX(bounds->row_end, end) : end;
    bounds->width = found ? MAX(bounds->width, width) : width;
    found = true;
  }
  return found;
}

static __int128 get_magnitude(int64_t stride) {
  return stride < 0 ? -(__int128)stride : stride;
}

// Visits the dimensions by increasing stride. Each stride must be at least the
// extent of those before it.
static bool may_self_overlap(const struct bounds *bounds,
                             const int64_t *strides, uint32_t rank) {
  __int128 extent = bounds->width;
  unsigned visited = 0;
  for (;;) {
    uint32_t next = rank;
    for (uint32_t d = rank; d-- > 0;)
      if (!(visited >> d & 1) && bounds->low[d] != bounds->high[d] &&
          (next == rank ||
           get_magnitude(strides[d]) < get_magnitude(strides[next])))
        next = d;
    if (next == rank)
      return false;
    __int128 stride = get_magnitude(strides[next]);
    if (next == rank - 1 && !visited)
      extent = bounds->row_end - (bounds->low[next] * stride);
    else if (extent > stride)
      return true;
    else
      extent += ((__int128)bounds->high[next] - bounds->low[next]) * stride;
    visited |= 1U << next;
  }
}

bool footprint_check_self_overlap(const struct footprint *footprint) {
  for (uint32_t i = 0; i < footprint->region->array_count; i++) {
    const struct polylift_array *array = &footprint->region->arrays[i];
    struct bounds bounds = {};
    if (array->forbids_self_overlap && array->rank > 1 &&
        find_bounds(footprint, i, &bounds) &&
        may_self_overlap(&bounds, footprint->descriptor->layouts[i].stride,
                         array->rank))
      return set_error(REASON_SelfOverlap,
                       "different subscripts of '%s' name the same bytes",
                       array->name);
  }
  return true;
}

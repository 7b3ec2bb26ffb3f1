#include "memory/address_map.h"

#include "support/error.h"

#include <sys/resource.h>

// Where whole windows cannot be reserved, these limits leave addresses for
// other reservations and for the program.
#define MAX_PARTIAL_RESERVATION_BYTES ((uint64_t)1 << 36)
enum { ADDRESS_LIMIT_DIVISOR = 16 };

uint64_t address_map_get_block_end(struct address_map *map,
                                   uint64_t host_address) {
  // Rows come in address order, so the hint is usually right.
  for (size_t i = 0; i < map->block_count; i++, map->block_hint++) {
    map->block_hint %= map->block_count;
    struct interval block = map->blocks[map->block_hint];
    if (block.begin <= host_address && host_address < block.end)
      return block.end;
  }
  return host_address;
}

static bool reserve_range(struct address_map *map, struct interval range) {
  uint64_t address = 0;
  if (!driver_reserve_addresses(&address, interval_get_size(range),
                                map->granularity))
    return false;
  for (size_t i = get_window_index(range.begin);
       i <= get_window_index(range.end - 1); i++) {
    map->reserved[i] = range;
    map->offsets[i] = address - range.begin;
  }
  return true;
}

// Returns the window of `address` together with its unreserved neighbours, for
// arrays that cross a window boundary.
static struct interval find_free_windows(const struct address_map *map,
                                         uint64_t address) {
  size_t window = get_window_index(address);
  size_t first = window - (window > 0 && !map->reserved[window - 1].end);
  size_t last = window + (window + 1 < POLYLIFT_WINDOW_COUNT &&
                          !map->reserved[window + 1].end);
  return (struct interval){first << POLYLIFT_WINDOW_SHIFT,
                           (last + 1) << POLYLIFT_WINDOW_SHIFT};
}

// Reserves whole windows, or else as much as possible around `pages`.
static bool reserve_around(struct address_map *map, struct interval pages) {
  struct interval windows = find_free_windows(map, pages.begin);
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY && reserve_range(map, windows))
    return true;
  uint64_t bytes = MIN(MAX_PARTIAL_RESERVATION_BYTES,
                       limit.rlim_cur / ADDRESS_LIMIT_DIVISOR);
  for (uint64_t margin = round_down(bytes / 2, map->granularity);;
       margin = round_down(margin / 4, map->granularity)) {
    struct interval range = {pages.begin -
                                 MIN(margin, pages.begin - windows.begin),
                             MIN(pages.end + margin, windows.end)};
    if (reserve_range(map, range))
      return true;
    if (margin == 0)
      return set_error(REASON_OutOfDeviceAddresses,
                       "the driver has too few device addresses: %s",
                       last_error.message);
  }
}

bool address_map_add(struct address_map *map, const struct driver *driver,
                     struct interval range) {
  if (!map->granularity && !driver_get_granularity(driver, &map->granularity))
    return false;
  struct interval pages = {round_down(range.begin, map->granularity),
                           round_up(range.end, map->granularity)};
  const struct interval *reserved =
      &map->reserved[get_window_index(range.begin)];
  if (!reserved->end && !reserve_around(map, pages))
    return false;
  if (pages.begin < reserved->begin || pages.end > reserved->end)
    return set_error(REASON_OutOfDeviceAddresses,
                     "an array lies outside the %zu MiB of device addresses "
                     "that could be reserved near it",
                     (size_t)interval_get_size(*reserved) / MIB);
  FOR_EACH_OUTSIDE (block, &map->mapped, pages) {
    if (!driver_map_memory(driver, address_map_translate(map, block.begin),
                           interval_get_size(block)))
      return false;
    intervals_add(&map->mapped, block);
    RESERVE(map->blocks, map->block_capacity, map->block_count + 1);
    map->blocks[map->block_count++] = block;
  }
  return true;
}

void address_map_trim(struct address_map *map, const struct intervals *kept) {
  size_t count = 0;
  for (size_t i = 0; i < map->block_count; i++) {
    struct interval block = map->blocks[i];
    if (!intervals_overlap(kept, block) &&
        driver_unmap_memory(address_map_translate(map, block.begin),
                            interval_get_size(block)))
      intervals_remove(&map->mapped, block);
    else
      map->blocks[count++] = block;
  }
  map->block_count = count;
}

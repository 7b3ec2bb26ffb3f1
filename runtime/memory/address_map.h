// Device memory at the host's addresses plus one offset for each window of the
// address space. Pages are mapped on demand and kept for reuse.
#ifndef POLYLIFT_RUNTIME_MEMORY_ADDRESS_MAP_H
#define POLYLIFT_RUNTIME_MEMORY_ADDRESS_MAP_H

#include "device/driver.h"
#include "support/intervals.h"

struct address_map {
  uint64_t offsets[POLYLIFT_WINDOW_COUNT];
  // For each window, the host addresses that its reservation covers.
  struct interval reserved[POLYLIFT_WINDOW_COUNT];
  size_t granularity; // Zero until the first mapping.
  struct intervals mapped;
  struct interval *blocks; // Each is one allocation, and is unmapped whole.
  size_t block_count;
  size_t block_capacity;
  size_t block_hint; // The index that address_map_get_block_end found last.
};

static inline size_t get_window_index(uint64_t host_address) {
  return host_address >> POLYLIFT_WINDOW_SHIFT;
}

// Returns the device address of a mapped host address.
static inline uint64_t address_map_translate(const struct address_map *map,
                                             uint64_t host_address) {
  return host_address + map->offsets[get_window_index(host_address)];
}

// Maps `range` at consecutive device addresses.
bool address_map_add(struct address_map *map, const struct driver *driver,
                     struct interval range);

// Returns the host address at which the block of a mapped host address ends.
uint64_t address_map_get_block_end(struct address_map *map,
                                   uint64_t host_address);

// Frees the blocks that are disjoint from `kept`. The device must be idle.
void address_map_trim(struct address_map *map, const struct intervals *kept);

#endif

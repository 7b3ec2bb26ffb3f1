// Detects whether two iterations of a loop access one element and either writes
// it. Several threads may record accesses at once.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_CONFLICTS_H
#define POLYLIFT_RUNTIME_FOOTPRINT_CONFLICTS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// Shadow state for the accessed elements, as a hash table of small blocks.
struct conflicts {
  struct shadow_block *_Atomic *_Atomic buckets; // Null until the first access.
  size_t bucket_count;
  atomic_bool found; // Also set if the table does not fit in memory.
};

// Sizes the table for about `access_count` accesses.
void conflicts_init(struct conflicts *conflicts, double access_count);

// Accesses with different values of `scope` never conflict.
void conflicts_record(struct conflicts *conflicts, uint64_t scope,
                      uint64_t element, uint64_t iteration, bool is_write);

void conflicts_destroy(struct conflicts *conflicts);

#endif

#include "footprint/conflicts.h"

#include "support/allocation.h"

#include <stdlib.h>

enum { BLOCK_ELEMENTS = 64, MAX_BUCKETS = 1 << 21 };

// An element's state is zero if it has not been accessed, SEVERAL_READERS, or
// ((iteration + 1) << ITERATION_SHIFT) | WRITTEN for a single iteration.
enum { WRITTEN = 1, ITERATION_SHIFT = 1 };
#define SEVERAL_READERS (UINT32_MAX - WRITTEN)
#define MAX_ITERATION ((SEVERAL_READERS >> ITERATION_SHIFT) - 2)

struct shadow_block {
  struct shadow_block *next;
  uint64_t scope;
  uint64_t index;
  _Atomic uint32_t states[BLOCK_ELEMENTS];
};

void conflicts_init(struct conflicts *conflicts, double access_count) {
  *conflicts = (struct conflicts){
      .bucket_count =
          1 + (size_t)MIN(access_count / BLOCK_ELEMENTS, MAX_BUCKETS)};
}

static struct shadow_block *_Atomic *get_buckets(struct conflicts *conflicts) {
  struct shadow_block *_Atomic *buckets = conflicts->buckets;
  if (!buckets) {
    struct shadow_block *_Atomic *created =
        allocate_array(conflicts->bucket_count, sizeof *created);
    if (atomic_compare_exchange_strong(&conflicts->buckets, &buckets, created))
      return created;
    free((void *)created);
  }
  return buckets;
}

// Returns null if memory runs out.
static struct shadow_block *get_block(struct conflicts *conflicts,
                                      uint64_t scope, uint64_t index) {
  struct shadow_block *_Atomic *bucket =
      &get_buckets(conflicts)[(index + scope) % conflicts->bucket_count];
  for (struct shadow_block *head = *bucket;;) {
    for (struct shadow_block *block = head; block; block = block->next)
      if (block->index == index && block->scope == scope)
        return block;
    struct shadow_block *created = calloc(1, sizeof *created);
    if (!created)
      return nullptr;
    created->next = head;
    created->scope = scope;
    created->index = index;
    if (atomic_compare_exchange_strong(bucket, &head, created))
      return created;
    free(created);
  }
}

// Returns false if the access conflicts with an earlier one.
static bool update_state(_Atomic uint32_t *state, uint32_t iteration,
                         bool is_write) {
  uint32_t own_state = (iteration + 1) << ITERATION_SHIFT;
  for (uint32_t old_state = *state;;) {
    bool is_shared = old_state && (old_state & ~(uint32_t)WRITTEN) != own_state;
    if (is_shared && (is_write || (old_state & WRITTEN)))
      return false;
    uint32_t new_state =
        is_shared ? SEVERAL_READERS : old_state | own_state | is_write;
    if (new_state == old_state ||
        atomic_compare_exchange_weak(state, &old_state, new_state))
      return true;
  }
}

void conflicts_record(struct conflicts *conflicts, uint64_t scope,
                      uint64_t element, uint64_t iteration, bool is_write) {
  if (conflicts->found)
    return;
  struct shadow_block *block =
      get_block(conflicts, scope, element / BLOCK_ELEMENTS);
  if (!block || iteration > MAX_ITERATION ||
      !update_state(&block->states[element % BLOCK_ELEMENTS],
                    (uint32_t)iteration, is_write))
    conflicts->found = true;
}

void conflicts_destroy(struct conflicts *conflicts) {
  struct shadow_block *_Atomic *buckets = conflicts->buckets;
  for (size_t i = 0; buckets && i < conflicts->bucket_count; i++) {
    for (struct shadow_block *block = buckets[i], *next; block; block = next) {
      next = block->next;
      free(block);
    }
  }
  free((void *)buckets);
}

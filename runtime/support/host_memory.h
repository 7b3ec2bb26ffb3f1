// Reads host memory that the program does not necessarily own.
#ifndef POLYLIFT_RUNTIME_SUPPORT_HOST_MEMORY_H
#define POLYLIFT_RUNTIME_SUPPORT_HOST_MEMORY_H

#include "support/common.h"
#include "support/intervals.h"

// Copies readable memory without sanitizer checks: the gaps in a program's data
// may be red zones, or belong to another thread.
static inline void read_unchecked(void *to, uint64_t address, size_t bytes) {
  __asm__ volatile("rep movsb"
                   : "+D"(to), "+S"(address), "+c"(bytes)
                   :
                   : "memory");
}

// Copies memory that may be unmapped, protected or concurrently modified. The
// bytes of `to` that correspond to unreadable pages are left unchanged.
bool read_if_mapped(char *to, uint64_t address, size_t bytes);

// Returns whether every page of `range` is in a mapping, readable or not.
bool is_mapped(struct interval range);

// Returns the usable size of the malloc block that appears to start at
// `address`, or zero. Any address is safe, but the result may be wrong.
uint64_t guess_heap_block_size(uint64_t address);

#endif

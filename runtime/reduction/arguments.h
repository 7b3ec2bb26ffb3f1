// The constants and arguments that the host shares with the kernels.
#ifndef POLYLIFT_RUNTIME_REDUCTION_ARGUMENTS_H
#define POLYLIFT_RUNTIME_REDUCTION_ARGUMENTS_H

#include <stdint.h>

enum {
  // A sum's block size, and the maximum block count of an ordered sum.
  SUM_THREADS = 256,
  // The terms that a block loads at once, to add them serially.
  SUM_BATCH = 8 * SUM_THREADS,
  // The minimum number of terms that a thread of an ordered sum adds.
  SUM_ROW_LENGTH = 16,
  // Keeps the kernels' indices within 32 bits.
  SUM_MAX_COUNT = 1 << 30,
  // The bytes of workspace that a block of an ordered sum needs.
  SUM_BLOCK_WORKSPACE = (SUM_THREADS + 16) * sizeof(double),

  SCATTER_THREADS = 512,
  // The updates that a block sorts at once.
  SCATTER_TILE = 4 * SCATTER_THREADS,
  // Bounds the workspace, which holds a copy of the updates.
  SCATTER_MAX_COUNT = 1 << 24,
  SCATTER_BLOCK_WORKSPACE = 1024,
  SCATTER_MAX_LONG_SEGMENTS = 16,
};

// Addresses are the device's.
struct sum_arguments {
  uint64_t sum;
  uint64_t terms;
  uint64_t factors;
  uint64_t workspace;
  uint64_t barrier; // Of polylift_status.barrier.
  uint32_t count;   // At least one.
};

struct scatter_arrays {
  uint64_t targets;
  uint64_t terms;
  uint64_t factors;
};

// Targets with so many terms that the kernel leaves them to the ordered sum.
struct scatter_long_segments {
  uint32_t count;
  struct {
    uint64_t target;
    uint64_t terms;
    uint64_t factors;
    uint32_t count;
  } segments[SCATTER_MAX_LONG_SEGMENTS];
};

struct scatter_arguments {
  struct scatter_arrays input;
  struct scatter_arrays alternate;
  uint64_t workspace;
  uint64_t long_segments;
  uint64_t barrier;
  uint32_t count;
  // Longer segments are deferred to the host. At least count /
  // SCATTER_MAX_LONG_SEGMENTS.
  uint32_t long_segment_length;
  // For a fetch-add, whose terms are the indices of the updates.
  uint64_t results;
  int64_t increment;
};

#endif

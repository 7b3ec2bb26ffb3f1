// Copies between the host and the device, through pinned staging buffers.
#ifndef POLYLIFT_RUNTIME_MEMORY_TRANSFER_H
#define POLYLIFT_RUNTIME_MEMORY_TRANSFER_H

#include "device/context.h"
#include "support/intervals.h"
#include "support/thread_pool.h"

enum { BUFFERS_PER_WORKER = 2 };

struct staging_buffer {
  char *memory;
  struct driver_event *copy_done;
  bool is_in_flight;
};

struct staging_buffers {
  void *allocation;
  struct {
    struct staging_buffer buffers[BUFFERS_PER_WORKER];
    unsigned use_count;
  } workers[MAX_WORKER_COUNT];
};

// Rows of equal length at a constant stride.
struct segment {
  struct interval host; // The first row.
  uint64_t device_address;
  uint64_t shadow_address; // Downloads only; zero if no shadow copy is needed.
  bool may_be_unmapped;    // Uploads only.
  // Where the first row's device allocation ends, as a host address. A strided
  // copy must stay within one allocation.
  uint64_t block_end;
  uint64_t row_count;
  uint64_t stride;
};

struct transfer {
  struct segment *segments;
  size_t count;
  size_t capacity;
  uint64_t bytes;
};

// Receives the device's bytes for `host`, and those of the shadow copy or null.
// Several threads may call `store` at once, for disjoint ranges.
struct download_sink {
  void (*store)(const void *argument, struct interval host, const char *values,
                const char *shadow);
  const void *argument;
};

// Allocates the staging buffers, and starts the thread pool.
bool transfer_init(struct device_context *device);

// Adds one row. Short rows of equal length and stride merge into one segment.
void transfer_add_row(struct transfer *transfer, struct segment row);

static inline void transfer_clear(struct transfer *transfer) {
  transfer->count = 0;
  transfer->bytes = 0;
}

// Returns once the host's bytes have been read; the copies may still be queued.
bool transfer_upload(struct device_context *device,
                     const struct transfer *transfer);

// Uploads to device memory that no queued work uses. The copies overlap with
// that work, and have finished on return.
bool transfer_upload_overlapped(struct device_context *device,
                                const struct transfer *transfer);

// Waits for queued kernels, and returns once `sink` has received every row.
bool transfer_download(struct device_context *device,
                       const struct transfer *transfer,
                       struct download_sink sink);

// transfer_upload and transfer_download for one contiguous block.
bool copy_to_device(struct device_context *device, uint64_t address,
                    const void *host, size_t bytes);
bool copy_to_host(struct device_context *device, void *host, uint64_t address,
                  size_t bytes);

#endif

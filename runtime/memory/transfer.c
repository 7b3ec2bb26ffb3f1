// One thread cannot saturate the bus from pageable memory. So a transfer is
// split into chunks, and each of several workers copies a chunk between the
// program's memory and one staging buffer while its other buffer is in flight.
#include "memory/transfer.h"

#include "memory/device_memory.h"
#include "support/error.h"
#include "support/host_memory.h"

#include <string.h>

#define STAGING_BUFFER_BYTES MIB
#define SHADOW_OFFSET (STAGING_BUFFER_BYTES / 2)
#define MIN_CHUNK_BYTES (256 * KIB)
#define MAX_MERGED_ROW_BYTES (MIN_CHUNK_BYTES / 2)

struct transfer_job {
  struct device_context *device;
  enum driver_stream stream;
  const struct transfer *transfer;
  const struct download_sink *sink; // Null for an upload.
  uint64_t chunk_bytes;
  pthread_mutex_t mutex; // Guards the remaining members.
  size_t next_segment;
  struct segment remainder; // Of the segment before next_segment.
  bool has_failed;
  struct error error;
};

bool transfer_init(struct device_context *device) {
  struct staging_buffers *staging = &device->memory->staging;
  size_t count = (size_t)get_worker_count() * BUFFERS_PER_WORKER;
  if (!driver_allocate_pinned(&staging->allocation,
                              count * STAGING_BUFFER_BYTES))
    return false;
  for (size_t i = 0; i < count; i++) {
    struct staging_buffer *buffer = &staging->workers[i / BUFFERS_PER_WORKER]
                                         .buffers[i % BUFFERS_PER_WORKER];
    buffer->memory = (char *)staging->allocation + (i * STAGING_BUFFER_BYTES);
    if (!driver_create_event(&buffer->copy_done, /*is_timed=*/false))
      return false;
  }
  thread_pool_start();
  return true;
}

static bool can_append_row(const struct segment *segment,
                           const struct segment *row) {
  uint64_t width = interval_get_size(row->host);
  uint64_t distance = row->host.begin - segment->host.begin;
  uint64_t stride = segment->row_count > 1 ? segment->stride : distance;
  return width == interval_get_size(segment->host) &&
         width <= MAX_MERGED_ROW_BYTES && stride <= INT32_MAX &&
         distance == segment->row_count * stride &&
         row->host.begin + stride <= segment->block_end &&
         row->may_be_unmapped == segment->may_be_unmapped &&
         row->device_address == segment->device_address + distance &&
         row->shadow_address ==
             (segment->shadow_address ? segment->shadow_address + distance : 0);
}

// Includes the shadow copy.
static uint64_t get_bytes_per_row(const struct segment *segment) {
  return interval_get_size(segment->host) * (segment->shadow_address ? 2 : 1);
}

void transfer_add_row(struct transfer *transfer, struct segment row) {
  RESERVE(transfer->segments, transfer->capacity, transfer->count + 1);
  struct segment *end = transfer->segments + transfer->count;
  transfer->bytes += get_bytes_per_row(&row);
  if (transfer->count && can_append_row(end - 1, &row)) {
    end[-1].stride = (row.host.begin - end[-1].host.begin) / end[-1].row_count;
    end[-1].row_count++;
  } else {
    *end = row;
    end->row_count = 1;
    transfer->count++;
  }
}

static void advance_segment(struct segment *segment, uint64_t bytes) {
  segment->host.begin += bytes;
  segment->device_address += bytes;
  segment->shadow_address += segment->shadow_address ? bytes : 0;
}

// Removes at most `max_bytes` from the front of `segment`, and returns them.
static struct segment split_segment(struct segment *segment,
                                    uint64_t max_bytes) {
  struct segment chunk = *segment;
  if (get_bytes_per_row(segment) > max_bytes) {
    chunk.host.end =
        chunk.host.begin + (chunk.shadow_address ? max_bytes / 2 : max_bytes);
    advance_segment(segment, interval_get_size(chunk.host));
  } else {
    chunk.row_count =
        MIN(segment->row_count, max_bytes / get_bytes_per_row(segment));
    advance_segment(segment, chunk.row_count * chunk.stride);
    segment->host.end += chunk.row_count * chunk.stride;
    segment->row_count -= chunk.row_count;
  }
  return chunk;
}

static bool take_chunk(struct transfer_job *job, struct segment *chunk) {
  pthread_mutex_lock(&job->mutex);
  if (!job->remainder.row_count && job->next_segment < job->transfer->count)
    job->remainder = job->transfer->segments[job->next_segment++];
  bool has_chunk = !job->has_failed && job->remainder.row_count;
  if (has_chunk)
    *chunk = split_segment(&job->remainder, job->chunk_bytes);
  pthread_mutex_unlock(&job->mutex);
  return has_chunk;
}

static void fail_job(struct transfer_job *job) {
  pthread_mutex_lock(&job->mutex);
  job->has_failed = true;
  job->error = last_error;
  pthread_mutex_unlock(&job->mutex);
}

static struct staging_buffer *take_buffer(const struct transfer_job *job,
                                          unsigned worker) {
  auto state = &job->device->memory->staging.workers[worker];
  return &state->buffers[state->use_count++ % BUFFERS_PER_WORKER];
}

static bool mark_in_flight(const struct transfer_job *job,
                           struct staging_buffer *buffer) {
  buffer->is_in_flight =
      driver_record_event(job->device->driver, job->stream, buffer->copy_done);
  return buffer->is_in_flight;
}

static bool wait_for_buffer(struct staging_buffer *buffer) {
  if (buffer->is_in_flight && !driver_wait_for_event(buffer->copy_done))
    return false;
  buffer->is_in_flight = false;
  return true;
}

// Queues a copy between the rows of `chunk` at `device_address` and the same
// rows, contiguous, at `packed`.
static bool queue_copy(const struct transfer_job *job, char *packed,
                       uint64_t device_address, struct segment chunk) {
  struct row_copy copy = {.is_upload = !job->sink,
                          .host = packed,
                          .device_address = device_address,
                          .device_stride = chunk.stride,
                          .row_bytes = interval_get_size(chunk.host),
                          .row_count = chunk.row_count};
  return driver_copy_rows(job->device->driver, job->stream, &copy);
}

static bool upload_chunk(const struct transfer_job *job,
                         struct staging_buffer *buffer, struct segment chunk) {
  size_t width = interval_get_size(chunk.host);
  if (!wait_for_buffer(buffer))
    return false;
  for (uint64_t i = 0; i < chunk.row_count; i++) {
    char *packed = buffer->memory + (i * width);
    uint64_t row = chunk.host.begin + (i * chunk.stride);
    if (!chunk.may_be_unmapped)
      read_unchecked(packed, row, width);
    else if (!read_if_mapped(packed, row, width))
      return false;
  }
  return queue_copy(job, buffer->memory, chunk.device_address, chunk) &&
         mark_in_flight(job, buffer);
}

static void upload_chunks(unsigned worker, void *argument) {
  struct transfer_job *job = argument;
  struct segment chunk;
  bool succeeded = driver_attach_thread(job->device->driver);
  while (succeeded && take_chunk(job, &chunk))
    succeeded = upload_chunk(job, take_buffer(job, worker), chunk);
  if (!succeeded)
    fail_job(job);
}

// The stream orders this after any upload that still reads `buffer`.
static bool request_chunk(const struct transfer_job *job,
                          struct staging_buffer *buffer, struct segment chunk) {
  return queue_copy(job, buffer->memory, chunk.device_address, chunk) &&
         (!chunk.shadow_address ||
          queue_copy(job, buffer->memory + SHADOW_OFFSET, chunk.shadow_address,
                     chunk)) &&
         mark_in_flight(job, buffer);
}

static bool receive_chunk(const struct transfer_job *job,
                          struct staging_buffer *buffer, struct segment chunk) {
  size_t width = interval_get_size(chunk.host);
  if (!wait_for_buffer(buffer))
    return false;
  for (uint64_t i = 0; i < chunk.row_count; i++) {
    const char *packed = buffer->memory + (i * width);
    uint64_t row = chunk.host.begin + (i * chunk.stride);
    job->sink->store(job->sink->argument, (struct interval){row, row + width},
                     packed,
                     chunk.shadow_address ? packed + SHADOW_OFFSET : nullptr);
  }
  return true;
}

static void download_chunks(unsigned worker, void *argument) {
  struct transfer_job *job = argument;
  struct staging_buffer *pending_buffer = nullptr;
  struct segment pending_chunk = {};
  struct segment chunk;
  bool succeeded = driver_attach_thread(job->device->driver);
  while (succeeded && take_chunk(job, &chunk)) {
    struct staging_buffer *buffer = take_buffer(job, worker);
    succeeded =
        request_chunk(job, buffer, chunk) &&
        (!pending_buffer || receive_chunk(job, pending_buffer, pending_chunk));
    pending_buffer = buffer;
    pending_chunk = chunk;
  }
  if (!succeeded ||
      (pending_buffer && !receive_chunk(job, pending_buffer, pending_chunk)))
    fail_job(job);
}

static bool run_transfer(struct device_context *device,
                         const struct transfer *transfer,
                         const struct download_sink *sink,
                         enum driver_stream stream) {
  // Waking a thread costs about as much as copying a small chunk, and the bus
  // idles between chunks.
  unsigned worker_count =
      MIN(get_worker_count(), (transfer->bytes / (2 * MIN_CHUNK_BYTES)) + 1);
  uint64_t chunk_bytes =
      round_up(transfer->bytes / worker_count / 2, MIN_CHUNK_BYTES);
  struct transfer_job job = {
      .device = device,
      .stream = stream,
      .transfer = transfer,
      .sink = sink,
      .chunk_bytes =
          MIN(MAX(chunk_bytes, MIN_CHUNK_BYTES), STAGING_BUFFER_BYTES),
      .mutex = PTHREAD_MUTEX_INITIALIZER};
  thread_pool_run(worker_count, sink ? download_chunks : upload_chunks, &job);
  if (job.has_failed)
    last_error = job.error;
  return !job.has_failed;
}

bool transfer_upload(struct device_context *device,
                     const struct transfer *transfer) {
  return run_transfer(device, transfer, nullptr, MAIN_STREAM);
}

bool transfer_upload_overlapped(struct device_context *device,
                                const struct transfer *transfer) {
  bool is_queued = run_transfer(device, transfer, nullptr, UPLOAD_STREAM);
  if (driver_synchronize(device->driver, UPLOAD_STREAM))
    return is_queued;
  // The copies could still complete at any time.
  device_disable_with_message(device, REASON_DeviceFailure, last_error.message);
  return false;
}

bool transfer_download(struct device_context *device,
                       const struct transfer *transfer,
                       struct download_sink sink) {
  return run_transfer(device, transfer, &sink, MAIN_STREAM);
}

static bool copy_block(struct device_context *device, uintptr_t host,
                       uint64_t address, size_t bytes,
                       const struct download_sink *sink) {
  struct segment segment = {
      .host = {host, host + bytes}, .device_address = address, .row_count = 1};
  struct transfer transfer = {&segment, 1, 1, bytes};
  return bytes == 0 || run_transfer(device, &transfer, sink, MAIN_STREAM);
}

bool copy_to_device(struct device_context *device, uint64_t address,
                    const void *host, size_t bytes) {
  return copy_block(device, (uintptr_t)host, address, bytes, nullptr);
}

static void store_all(const void *, struct interval host, const char *values,
                      const char *) {
  memcpy(to_pointer(host.begin), values, interval_get_size(host));
}

bool copy_to_host(struct device_context *device, void *host, uint64_t address,
                  size_t bytes) {
  return copy_block(device, (uintptr_t)host, address, bytes,
                    &(struct download_sink){.store = store_all});
}

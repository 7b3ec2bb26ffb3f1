// Calls the program's own function on resident data.
#include "api/call.h"
#include "coherence/eviction.h"
#include "coherence/upload.h"
#include "execution/entry.h"
#include "execution/ownership.h"
#include "memory/device_memory.h"

#include <inttypes.h>
#include <stdlib.h>

#define FUNCTION_NAME "polylift_callOnDevice"

struct host_call {
  polylift_host_function *function;
  void *context;
  const polylift_buffer *buffers;
  size_t count;
};

static bool check_buffer(const polylift_buffer *buffer, size_t index) {
  uint64_t begin = (uintptr_t)buffer->host;
  if (buffer->use < POLYLIFT_READS || buffer->use > POLYLIFT_UPDATES)
    return set_error(REASON_None,
                     FUNCTION_NAME
                     ": buffers[%zu].use is %d; expected POLYLIFT_READS, "
                     "POLYLIFT_OVERWRITES or POLYLIFT_UPDATES",
                     index, (int)buffer->use);
  if (!begin && buffer->bytes)
    return set_error(REASON_None,
                     FUNCTION_NAME ": buffers[%zu].host is null, but "
                                   "buffers[%zu].bytes is %zu",
                     index, index, buffer->bytes);
  if (begin >= ADDRESS_LIMIT || buffer->bytes > ADDRESS_LIMIT - begin)
    return set_error(REASON_None,
                     FUNCTION_NAME
                     ": buffers[%zu] has host %p and bytes %zu; expected a "
                     "range below 0x%" PRIx64,
                     index, buffer->host, buffer->bytes, ADDRESS_LIMIT);
  return true;
}

static bool add_buffers(struct working_set *set, const struct host_call *call) {
  for (size_t i = 0; i < call->count; i++) {
    const polylift_buffer *buffer = &call->buffers[i];
    if (!check_buffer(buffer, i))
      return false;
    uint64_t begin = (uintptr_t)buffer->host;
    working_set_add_range(set, (struct interval){begin, begin + buffer->bytes},
                          buffer->use & POLYLIFT_READS,
                          buffer->use & POLYLIFT_OVERWRITES);
  }
  return true;
}

static bool try_upload(struct device_context *device, void *set, bool) {
  return coherence_prepare(device, set, nullptr);
}

// The function runs with the lock held, but with the program's errno and
// floating-point mode.
static void run_host_function(struct device_context *device,
                              const struct host_call *call) {
  void **pointers = allocate_array(call->count, sizeof *pointers);
  for (size_t i = 0; i < call->count; i++)
    pointers[i] = to_pointer(address_map_translate(
        &device->memory->data, (uintptr_t)call->buffers[i].host));
  device->coherence->is_pinned = true;
  retain_runtime_lock();
  leave_runtime();
  // With hooks enabled, its library calls would write everything back.
  int was_enabled = polylift_instrumentation_enabled;
  polylift_instrumentation_enabled = false;
  call->function(pointers, driver_get_native_stream(device->driver),
                 call->context);
  polylift_instrumentation_enabled = was_enabled;
  enter_runtime();
  release_runtime_lock();
  device->coherence->is_pinned = false;
  free(pointers);
}

static polylift_result call_with_resident_data(struct device_context *device,
                                               const struct host_call *call) {
  if (device->coherence->is_pinned) {
    set_error(REASON_InsideCallOnDevice, FUNCTION_NAME " does not nest");
    return POLYLIFT_INVALID_ARGUMENT;
  }
  if (!acquire_device(device))
    return get_device_result(false);
  struct working_set *set = &device->coherence->range_set;
  working_set_clear(set);
  if (!add_buffers(set, call))
    return POLYLIFT_INVALID_ARGUMENT;
  struct allocation_request request = {
      .attempt = try_upload, .argument = set, .working_set = set};
  if (!retry_on_out_of_memory(device, &request)) {
    coherence_flush(device, "a device failure");
    return get_device_result(false);
  }
  run_host_function(device, call);
  coherence_commit_ranges(device, set);
  coherence_reset_host_accesses(device);
  return POLYLIFT_OK;
}

polylift_result polylift_call_on_device(polylift_host_function *function,
                                        void *context,
                                        const polylift_buffer *buffers,
                                        size_t count) {
  struct device_context *device = get_device_context();
  polylift_result result = begin_api_call(
      device,
      check_not_null(FUNCTION_NAME, "function", (const void *)function) &&
          check_array(FUNCTION_NAME, "buffers", buffers, "count", count));
  if (!result)
    result = call_with_resident_data(
        device, &(struct host_call){function, context, buffers, count});
  return end_api_call(result);
}

polylift_result polylift_callOnDevice(polylift_host_function *function,
                                      void *context,
                                      const polylift_buffer *buffers,
                                      size_t count) {
  polylift_result result =
      polylift_call_on_device(function, context, buffers, count);
  polylift_flush();
  return result;
}

// The program's own device memory.
#include "api/call.h"
#include "coherence/eviction.h"
#include "execution/entry.h"
#include "memory/device_memory.h"
#include "trace/statistics.h"

struct allocation {
  uint64_t address;
  size_t bytes;
};

static bool try_allocate(struct device_context *, void *argument, bool) {
  struct allocation *allocation = argument;
  return driver_allocate(&allocation->address, allocation->bytes);
}

polylift_result polylift_allocate(void **device, size_t bytes) {
  struct device_context *context = get_device_context();
  polylift_result result =
      begin_api_call(context, check_not_null(__func__, "device", device));
  struct allocation allocation = {.bytes = bytes};
  struct allocation_request request = {.attempt = try_allocate,
                                       .argument = &allocation};
  if (!result && bytes)
    result = get_device_result(retry_on_out_of_memory(context, &request));
  if (device)
    *device = result ? nullptr : to_pointer(allocation.address);
  return end_api_call(result);
}

polylift_result polylift_free(void *device) {
  struct device_context *context = get_device_context();
  enter_runtime();
  detect_device_reset(context);
  // A disabled device has no memory left to free.
  bool succeeded =
      !device || !device_is_open(context) ||
      (device_synchronize(context) && driver_free((uintptr_t)device));
  return end_api_call(get_device_result(succeeded));
}

static polylift_result begin_copy(struct device_context *context,
                                  const char *function, const void *device,
                                  const void *host, size_t bytes) {
  return begin_api_call(
      context, check_array(function, "device", device, "bytes", bytes) &&
                   check_array(function, "host", host, "bytes", bytes));
}

polylift_result polylift_copyToDevice(void *device, const void *host,
                                      size_t bytes) {
  struct device_context *context = get_device_context();
  polylift_result result = begin_copy(context, __func__, device, host, bytes);
  double start_time = get_start_time();
  if (!result)
    result = get_device_result(
        copy_to_device(context, (uintptr_t)device, host, bytes));
  if (!result)
    record_upload(nullptr, start_time, bytes);
  return end_api_call(result);
}

polylift_result polylift_copyToHost(void *host, const void *device,
                                    size_t bytes) {
  struct device_context *context = get_device_context();
  polylift_result result = begin_copy(context, __func__, device, host, bytes);
  double start_time = get_start_time();
  if (!result)
    result = get_device_result(
        copy_to_host(context, host, (uintptr_t)device, bytes));
  if (!result)
    record_write_back(&(struct write_back_event){
        .cause = __func__, .start_time = start_time, .bytes = bytes});
  return end_api_call(result);
}

polylift_result polylift_synchronize(void) {
  struct device_context *context = get_device_context();
  polylift_result result = begin_api_call(context, true);
  if (!result)
    result = get_device_result(device_synchronize(context));
  return end_api_call(result);
}

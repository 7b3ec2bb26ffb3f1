// Allocation, virtual memory and copies.
#include "device/cuda/connection.h"

bool driver_allocate(uint64_t *address, size_t bytes) {
  return CALL_CUDA(cuMemAlloc, address, bytes);
}

bool driver_free(uint64_t address) { return CALL_CUDA(cuMemFree, address); }

bool driver_allocate_pinned(void **host, size_t bytes) {
  return CALL_CUDA(cuMemHostAlloc, host, bytes, 0);
}

bool driver_get_allocation_id(const void *pinned_host, uint64_t *id) {
  return CALL_CUDA(cuPointerGetAttribute, id, CU_POINTER_BUFFER_ID,
                   (uintptr_t)pinned_host);
}

static struct cu_allocation describe_allocation(const struct driver *driver) {
  return (struct cu_allocation){.type = CU_ALLOCATION_PINNED,
                                .location_type = CU_LOCATION_DEVICE,
                                .location_id = driver->ordinal};
}

bool driver_get_granularity(const struct driver *driver, size_t *bytes) {
  struct cu_allocation allocation = describe_allocation(driver);
  return CALL_CUDA(cuMemGetAllocationGranularity, bytes, &allocation,
                   CU_GRANULARITY_MINIMUM);
}

bool driver_reserve_addresses(uint64_t *address, size_t bytes,
                              size_t alignment) {
  return CALL_CUDA(cuMemAddressReserve, address, bytes, alignment, 0, 0);
}

bool driver_map_memory(const struct driver *driver, uint64_t address,
                       size_t bytes) {
  struct cu_allocation allocation = describe_allocation(driver);
  struct cu_access access = {CU_LOCATION_DEVICE, driver->ordinal,
                             CU_ACCESS_READ_WRITE};
  uint64_t handle = 0;
  if (!CALL_CUDA(cuMemCreate, &handle, bytes, &allocation, 0))
    return false;
  bool is_mapped = CALL_CUDA(cuMemMap, address, bytes, 0, handle, 0);
  cuda.cuMemRelease(handle); // The mapping holds its own reference.
  if (!is_mapped)
    return false;
  if (CALL_CUDA(cuMemSetAccess, address, bytes, &access, 1))
    return true;
  cuda.cuMemUnmap(address, bytes);
  return false;
}

bool driver_unmap_memory(uint64_t address, size_t bytes) {
  return CALL_CUDA(cuMemUnmap, address, bytes);
}

bool driver_copy_rows(struct driver *driver, enum driver_stream stream,
                      const struct row_copy *copy) {
  cu_stream handle = driver->streams[stream];
  if (copy->row_count == 1)
    return copy->is_upload
               ? CALL_CUDA(cuMemcpyHtoDAsync, copy->device_address, copy->host,
                           copy->row_bytes, handle)
               : CALL_CUDA(cuMemcpyDtoHAsync, copy->host, copy->device_address,
                           copy->row_bytes, handle);
  struct cu_rows host = {.memory_type = CU_MEMORY_HOST,
                         .host = copy->host,
                         .pitch = copy->row_bytes};
  struct cu_rows device = {.memory_type = CU_MEMORY_DEVICE,
                           .device = copy->device_address,
                           .pitch = copy->device_stride};
  struct cu_rows_copy parameters = {.from = copy->is_upload ? host : device,
                                    .to = copy->is_upload ? device : host,
                                    .width = copy->row_bytes,
                                    .height = copy->row_count};
  return CALL_CUDA(cuMemcpy2DAsync, &parameters, handle);
}

bool driver_copy_on_device(struct driver *driver, uint64_t to, uint64_t from,
                           size_t bytes) {
  return CALL_CUDA(cuMemcpyDtoDAsync, to, from, bytes,
                   driver->streams[MAIN_STREAM]);
}

bool driver_fill(struct driver *driver, uint64_t address, int byte,
                 size_t bytes) {
  return CALL_CUDA(cuMemsetD8Async, address, byte, bytes,
                   driver->streams[MAIN_STREAM]);
}

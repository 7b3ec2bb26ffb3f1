#include "memory/scratch.h"

#include "memory/device_memory.h"

static void free_buffer(struct scratch_buffer *buffer) {
  if (buffer->address)
    driver_free(buffer->address);
  *buffer = (struct scratch_buffer){};
}

uint64_t scratch_get_buffer(struct device_context *device, size_t index,
                            uint64_t bytes) {
  struct scratch_pool *pool = &device->memory->scratch;
  RESERVE(pool->buffers, pool->capacity, index + 1);
  while (pool->count <= index)
    pool->buffers[pool->count++] = (struct scratch_buffer){};
  struct scratch_buffer *buffer = &pool->buffers[index];
  if (buffer->address && bytes <= buffer->bytes)
    return buffer->address;

  // Geometric growth amortises a sequence of increasing requests.
  bytes = MAX(MAX(bytes, KIB), buffer->bytes + (buffer->bytes / 4));
  if (buffer->address && !device_synchronize(device))
    return 0;
  free_buffer(buffer);
  uint64_t address = 0;
  if (driver_allocate(&address, bytes))
    *buffer = (struct scratch_buffer){address, bytes};
  return buffer->address;
}

void scratch_trim(struct device_context *device, size_t first_index) {
  struct scratch_pool *pool = &device->memory->scratch;
  for (size_t i = first_index; i < pool->count; i++)
    free_buffer(&pool->buffers[i]);
}

// Kernel look-up and launches.
#include "device/cuda/connection.h"

bool driver_find_function(struct driver_module *module, const char *name,
                          struct driver_function **function) {
  return CALL_CUDA(cuModuleGetFunction, function, module, name);
}

bool driver_set_shared_limit(struct driver_function *function, uint32_t bytes) {
  return CALL_CUDA(cuFuncSetAttribute, function,
                   CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, (int)bytes);
}

bool driver_get_occupancy(struct driver_function *function,
                          uint32_t thread_count, uint32_t shared_bytes,
                          int *block_count) {
  return CALL_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, block_count,
                   function, (int)thread_count, shared_bytes);
}

bool driver_launch(struct driver *driver, struct driver_function *function,
                   const struct launch_config *config, void **arguments) {
  polylift_size grid = config->grid;
  polylift_size block = config->block;
  cu_stream stream = driver->streams[MAIN_STREAM];
  if (config->is_cooperative)
    return CALL_CUDA(cuLaunchCooperativeKernel, function, grid.x, grid.y,
                     grid.z, block.x, block.y, block.z, config->shared_bytes,
                     stream, arguments);
  return CALL_CUDA(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x,
                   block.y, block.z, config->shared_bytes, stream, arguments,
                   nullptr);
}

#include "device/cuda/api.h"

#include "device/cuda/environment.h"
#include "support/error.h"
#include "support/library.h"

#include <dlfcn.h>

struct cuda_api cuda;

bool cuda_load_library(void) {
  bool program_uses_cuda =
      open_library("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) ||
      dlsym(RTLD_DEFAULT, "cudaMalloc");
  void *library = open_library("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return set_error(REASON_NoDevice, "no CUDA driver: %s", dlerror());
  if (!program_uses_cuda)
    cuda_request_single_queue(library);
  bool is_found = true;
#define X(name, suffix, parameters)                                            \
  is_found = is_found && find_symbol(library, "the CUDA driver",               \
                                     #name #suffix, (void **)&cuda.name);
  CUDA_FUNCTIONS(X)
#undef X
  return is_found;
}

bool cuda_set_error(int status, const char *function_name) {
  const char *description = nullptr;
  if (cuda.cuGetErrorString(status, &description) != CU_SUCCESS || !description)
    description = "unknown error";
  return set_error(status == CU_ERROR_OUT_OF_MEMORY ? REASON_OutOfDeviceMemory
                                                    : REASON_DeviceFailure,
                   "%s failed: %s (%d)", function_name, description, status);
}

#include "api/call.h"

#include "execution/entry.h"
#include "execution/process.h"
#include "memory/device_memory.h"
#include "support/settings.h"

const char *polylift_lastError(void) { return last_error.message; }

bool check_not_null(const char *function, const char *parameter,
                    const void *value) {
  return value || set_error(REASON_None, "%s: %s is null", function, parameter);
}

bool check_array(const char *function, const char *parameter, const void *value,
                 const char *size_parameter, size_t size) {
  return value || !size ||
         set_error(REASON_None, "%s: %s is null, but %s is %zu", function,
                   parameter, size_parameter, size);
}

polylift_result begin_api_call(struct device_context *device,
                               bool are_arguments_valid) {
  enter_runtime();
  start_runtime();
  if (settings.mode == MODE_NEVER) {
    set_error(REASON_OffloadDisabled, "POLYLIFT_OFFLOAD is never");
    return POLYLIFT_NO_DEVICE;
  }
  detect_device_reset(device);
  if (!device_open(device))
    return POLYLIFT_NO_DEVICE;
  return are_arguments_valid ? POLYLIFT_OK : POLYLIFT_INVALID_ARGUMENT;
}

polylift_result end_api_call(polylift_result result) {
  leave_runtime();
  return result;
}

polylift_result get_device_result(bool succeeded) {
  if (succeeded)
    return POLYLIFT_OK;
  return is_out_of_memory() ? POLYLIFT_OUT_OF_MEMORY : POLYLIFT_DRIVER_ERROR;
}

// How each function of polylift/runtime.h starts and ends.
#ifndef POLYLIFT_RUNTIME_API_CALL_H
#define POLYLIFT_RUNTIME_API_CALL_H

#include "execution/context.h"
#include "support/error.h"

// Each returns whether an argument of `function` is valid, and otherwise sets
// last_error. Chain them with && as the argument of begin_api_call.
bool check_not_null(const char *function, const char *parameter,
                    const void *value);
// `value` may be null if the size is zero.
bool check_array(const char *function, const char *parameter, const void *value,
                 const char *size_parameter, size_t size);

// Enters the runtime and opens the device. A missing device takes precedence
// over an invalid argument. The caller must call end_api_call in every case.
polylift_result begin_api_call(struct device_context *device,
                               bool are_arguments_valid);

// Returns `result`.
polylift_result end_api_call(polylift_result result);

// Converts the outcome of a device operation, and last_error, to a result.
polylift_result get_device_result(bool succeeded);

#endif

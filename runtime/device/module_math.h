// The host's math functions that one module's kernels call.
#ifndef POLYLIFT_RUNTIME_DEVICE_MODULE_MATH_H
#define POLYLIFT_RUNTIME_DEVICE_MODULE_MATH_H

#include "device/driver.h"
#include "math/signature.h"

struct host_function {
  const struct math_signature *signature; // Null if the name is unknown.
  const void *address;
  void *library; // A handle that keeps it loaded, or null.
};

struct module_math {
  struct host_function *host_functions; // As many as imports.count.
  struct math_imports imports;
};

void module_math_init(struct module_math *math,
                      const struct polylift_region *region);

// Returns whether `region` imports the same functions at the same addresses.
bool module_math_matches(const struct module_math *math,
                         const struct polylift_region *region);

// Between these two calls, dlclose cannot unmap the functions, so another
// thread can read their code.
void module_math_retain_libraries(struct module_math *math);
void module_math_release_libraries(struct module_math *math);

// Sets imports.functions.
bool module_math_translate(struct module_math *math);

// Returns the name of a translated function that may bail out, or null.
const char *module_math_find_partial(const struct module_math *math);

// Waits for the queued kernels, gets whether a function has bailed out, and
// resets that flag.
bool module_math_take_bail_out(struct driver *driver,
                               const struct module_math *math,
                               bool *has_bailed_out);

#endif

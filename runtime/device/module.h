// Embedded device code. Identical code is loaded once, however many regions and
// libraries contain it. These functions need the runtime lock.
#ifndef POLYLIFT_RUNTIME_DEVICE_MODULE_H
#define POLYLIFT_RUNTIME_DEVICE_MODULE_H

#include "device/kernel.h"
#include "device/module_math.h"

struct module;

struct module_cache {
  struct module *modules;
  struct module *builtin_modules;
  struct device_source *sources;

  // Background loading. `mutex` guards the members after it.
  pthread_mutex_t mutex;
  pthread_cond_t thread_exited;
  struct module *queue;
  unsigned thread_count;
};

// Also call this in a forked child, which has none of its parent's threads.
void module_cache_init(struct device_context *device);

// Empties the queue, and waits for the threads that are loading modules.
void module_cache_stop_threads(struct device_context *device);

// Copies the region's device code, since its library may be unloaded.
struct module *get_region_module(struct device_context *device,
                                 const struct polylift_region *region);

// `image` must be a constant of the runtime.
struct module *get_builtin_module(struct device_context *device,
                                  const struct polylift_image *image);

// Opens the device and loads `module` on another thread.
void module_load_in_background(struct device_context *device,
                               struct module *module);

// Loads `module`, or waits for the thread that is loading it. The first
// successful call adds the JIT's time to `*jit_seconds`.
bool module_load(struct device_context *device, struct module *module,
                 double *jit_seconds);

// Returns whether either of the two functions above has been called.
bool module_was_requested(const struct module *module);

// Returns whether module_load has succeeded.
bool module_is_loaded(const struct module *module);

// Returns the size of the first image.
size_t module_get_code_size(const struct module *module);

// `module` must be loaded.
const struct module_math *module_get_math(const struct module *module);

// `module` must be loaded.
struct kernel *module_get_kernel(struct module *module, const char *name);

#endif

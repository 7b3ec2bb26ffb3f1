// The vendor-neutral interface to a GPU's driver and JIT compiler. A
// subdirectory of device/ implements it, and makes every driver call.
//
// The calling thread must be attached to the GPU: see driver_attach_thread.
#ifndef POLYLIFT_RUNTIME_DEVICE_DRIVER_H
#define POLYLIFT_RUNTIME_DEVICE_DRIVER_H

#include "polylift/abi.h"
#include "support/allocation.h"

struct driver; // The connection to one GPU.
struct driver_event;
struct driver_function;
struct driver_module;
struct math_function;

// Devices ---------------------------------------------------------------------

// What the cost model assumes that kernels sustain.
struct device_throughput {
  double float_rate; // In operations per second.
  double double_rate;
  double bandwidth; // In bytes per second.
};

struct device_properties {
  int ordinal;
  int multiprocessor_count;
  int max_shared_bytes; // Per block.
  bool has_watchdog;
  struct device_throughput throughput;
};

enum driver_stream {
  MAIN_STREAM,   // Orders all kernels, and the copies that they depend on.
  UPLOAD_STREAM, // For uploads that overlap with kernels.
  STREAM_COUNT
};

// Loads the driver, opens GPU number `rank` modulo the GPU count, and attaches
// this thread to it.
bool driver_open(struct driver **driver, unsigned long rank,
                 struct device_properties *properties);

// Makes the GPU's context current on this thread.
bool driver_attach_thread(struct driver *driver);

// Restores the context that the program had made current, if any.
void driver_detach_thread(void);

bool driver_synchronize(struct driver *driver, enum driver_stream stream);

// Returns the vendor's handle for MAIN_STREAM.
void *driver_get_native_stream(const struct driver *driver);

// Events ----------------------------------------------------------------------

bool driver_create_event(struct driver_event **event, bool is_timed);
bool driver_record_event(struct driver *driver, enum driver_stream stream,
                         struct driver_event *event);
bool driver_wait_for_event(struct driver_event *event);
bool driver_get_elapsed_seconds(struct driver_event *start,
                                struct driver_event *stop, double *seconds);

// Memory ----------------------------------------------------------------------

bool driver_allocate(uint64_t *address, size_t bytes);
bool driver_free(uint64_t address);
bool driver_allocate_pinned(void **host, size_t bytes);

// Gets an identifier that no other allocation ever has.
bool driver_get_allocation_id(const void *pinned_host, uint64_t *id);

// Virtual memory. Addresses and sizes are multiples of the granularity.
bool driver_get_granularity(const struct driver *driver, size_t *bytes);
bool driver_reserve_addresses(uint64_t *address, size_t bytes,
                              size_t alignment);
bool driver_map_memory(const struct driver *driver, uint64_t address,
                       size_t bytes);
bool driver_unmap_memory(uint64_t address, size_t bytes);

// Rows that are contiguous in pinned host memory and strided on the device.
struct row_copy {
  bool is_upload;
  void *host;
  uint64_t device_address;
  size_t device_stride;
  size_t row_bytes;
  size_t row_count;
};

// These queue their operation, the last two on MAIN_STREAM.
bool driver_copy_rows(struct driver *driver, enum driver_stream stream,
                      const struct row_copy *copy);
bool driver_copy_on_device(struct driver *driver, uint64_t to, uint64_t from,
                           size_t bytes);
bool driver_fill(struct driver *driver, uint64_t address, int byte,
                 size_t bytes);

// Compilation -----------------------------------------------------------------

// Returns the last of `images` that the GPU can run.
const struct polylift_image *
driver_select_image(const struct driver *driver,
                    const struct polylift_image *images, size_t count);

// Appends the source compiler's flags for `options`.
void driver_add_compiler_flags(struct string_list *flags,
                               const polylift_options *options,
                               bool allows_contraction);

// The caller frees both members.
struct compilation {
  char *assembly; // Null after a failure.
  char *log;
};

// Compiles C++ device code. Appends each of source->exports to `symbols`,
// followed by its mangled name.
polylift_result driver_compile_source(const struct driver *driver,
                                      const polylift_source *source,
                                      const struct string_list *flags,
                                      struct string_list *symbols,
                                      struct compilation *compilation);

enum code_format { CODE_ASSEMBLY, CODE_OBJECT, CODE_LIBRARY };

struct link_input {
  enum code_format format;
  const char *name;
  const void *data;
  size_t bytes; // For CODE_ASSEMBLY, includes the terminating null.
};

struct link_options {
  bool debug_info;
  bool line_info;
};

// Links and loads `inputs`, with the vendor's device runtime library if they
// call it. May set `*log` to a new string, on success or failure.
bool driver_link_module(const struct link_input *inputs, size_t count,
                        struct link_options options,
                        struct driver_module **module, char **log);

// The translated math functions that an image declares.
struct math_imports {
  const struct math_function **functions;
  size_t count;
  // Set when the image is loaded: the device address of a 32-bit flag that a
  // function sets when it bails out. Zero if none can.
  uint64_t bail_out_flag;
};

// The same for generated code. `device_functions` may be null.
bool driver_load_image(struct driver *driver,
                       const struct polylift_image *image,
                       const struct link_input *device_functions,
                       struct math_imports *math, struct driver_module **module,
                       char **log);

void driver_unload_module(struct driver_module *module);

// Kernels ---------------------------------------------------------------------

bool driver_find_function(struct driver_module *module, const char *name,
                          struct driver_function **function);
bool driver_set_shared_limit(struct driver_function *function, uint32_t bytes);

// Gets how many blocks fit on one multiprocessor at once.
bool driver_get_occupancy(struct driver_function *function,
                          uint32_t thread_count, uint32_t shared_bytes,
                          int *block_count);

struct launch_config {
  polylift_size grid;
  polylift_size block;
  uint32_t shared_bytes;
  bool is_cooperative;
};

// Queues a kernel on MAIN_STREAM. `arguments` has the address of each argument.
bool driver_launch(struct driver *driver, struct driver_function *function,
                   const struct launch_config *config, void **arguments);

#endif

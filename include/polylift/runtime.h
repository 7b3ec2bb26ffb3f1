// PolyLift's runtime, for programs that mix offloaded loops with their own
// kernels or with CUDA libraries. It needs no CUDA header or library to build.
//
// Every call is thread-safe, and none ends the program over a failure of its
// own. Kernels and copies are queued on one stream, in order with the loops'.
#ifndef POLYLIFT_RUNTIME_H
#define POLYLIFT_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum polylift_result {
  POLYLIFT_OK,
  // No usable GPU, or POLYLIFT_OFFLOAD=never: take the CPU's path.
  POLYLIFT_NO_DEVICE,
  POLYLIFT_INVALID_ARGUMENT,
  POLYLIFT_OUT_OF_MEMORY,
  POLYLIFT_NO_NVRTC,
  POLYLIFT_COMPILE_ERROR,
  POLYLIFT_LINK_ERROR,
  POLYLIFT_NOT_FOUND,
  POLYLIFT_DRIVER_ERROR,
} polylift_result;

// Describes this thread's latest failure, until its next call of the runtime.
const char *polylift_lastError(void);

// Modules --------------------------------------------------------------------

typedef struct polylift_module polylift_module;
typedef struct polylift_kernel polylift_kernel;

// All zero is the default. Lists end with a null, and may be null.
typedef struct polylift_options {
  bool fast_math;
  bool debug_info;
  bool line_info;
  bool relocatable;           // Lets inputs call each other's device functions.
  const char *standard;       // Such as "c++20".
  const char *const *defines; // "NAME" or "NAME=VALUE".
  const char *const *include_paths;
  const char *const *flags; // Passed to NVRTC as they are.
} polylift_options;

typedef struct polylift_header {
  const char *name;
  const char *text;
} polylift_header;

// CUDA C++, compiled in memory.
typedef struct polylift_source {
  const char *name; // For messages.
  const char *text;
  const polylift_header *headers; // Ends with a null name; may be null.
  // Kernels to find later by these very words, such as "scale<float>". Those
  // declared extern "C" need no mention.
  const char *const *exports;
} polylift_source;

// `options` may be null. No call keeps a pointer to its arguments.
polylift_result polylift_createModule(polylift_module **module,
                                      const polylift_options *options);

polylift_result polylift_addPtx(polylift_module *module, const char *name,
                                const char *ptx);
polylift_result polylift_addCubin(polylift_module *module, const char *name,
                                  const void *data, size_t bytes);
polylift_result polylift_addLibrary(polylift_module *module, const char *name,
                                    const void *data, size_t bytes);
polylift_result polylift_addSource(polylift_module *module,
                                   const polylift_source *source);

// Links what was added, with the device runtime library if that is needed.
polylift_result polylift_linkModule(polylift_module *module);

// All that the compiler and linker have said, until the module next changes.
const char *polylift_moduleLog(const polylift_module *module);

polylift_result polylift_findKernel(polylift_module *module, const char *name,
                                    polylift_kernel **kernel);

// Creates and links a module of `ptx` alone, and finds one kernel in it.
polylift_result polylift_getKernel(const char *ptx, const char *name,
                                   polylift_kernel **kernel);

// In any order, at any time: a kernel keeps its module alive. Null is ignored.
void polylift_freeKernel(polylift_kernel *kernel);
void polylift_freeModule(polylift_module *module);

// Memory and launches --------------------------------------------------------

polylift_result polylift_allocate(void **device, size_t bytes);
polylift_result polylift_free(void *device);

// The host's memory may be reused as soon as this returns.
polylift_result polylift_copyToDevice(void *device, const void *host,
                                      size_t bytes);

// Waits for all that was queued before it.
polylift_result polylift_copyToHost(void *host, const void *device,
                                    size_t bytes);

// A zero in y or z counts as one.
typedef struct polylift_size {
  unsigned x, y, z;
} polylift_size;

// `arguments` holds the address of each of the kernel's arguments.
polylift_result polylift_launchKernel(polylift_kernel *kernel,
                                      polylift_size grid, polylift_size block,
                                      unsigned shared_bytes, void **arguments);

polylift_result polylift_synchronize(void);

// Host functions on the loops' data ------------------------------------------

typedef enum polylift_use {
  POLYLIFT_READS = 1,
  POLYLIFT_OVERWRITES = 2, // Writes every byte, and reads none before that.
  POLYLIFT_UPDATES = 3,
} polylift_use;

typedef struct polylift_buffer {
  const void *host;
  size_t bytes;
  polylift_use use;
} polylift_buffer;

// Gets a device pointer for each buffer, and the CUstream (a cudaStream_t) on
// which it must queue its work. It must not touch the host's copy of anything
// that an offloaded loop uses.
typedef void polylift_host_function(void *const *device, void *stream,
                                    void *context);

// Calls `function` with the buffers current on the device, and afterwards takes
// those that it writes to be newer there. Unless this returns POLYLIFT_OK,
// `function` was not called.
polylift_result polylift_callOnDevice(polylift_host_function *function,
                                      void *context,
                                      const polylift_buffer *buffers,
                                      size_t count);

#ifdef __cplusplus
}
#endif

#endif

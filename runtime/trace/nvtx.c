// NVTX has no library to link. A profiler names its own in the environment,
// asks each client for its tables of function slots, and fills in those that it
// uses.
#include "trace/nvtx.h"

#include "support/allocation.h"
#include "support/library.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

enum { NVTX_VERSION = 3 };
enum { CALLBACKS_TABLE = 1, VERSION_TABLE = 3 };
enum { CORE_MODULE = 1, MODULE_COUNT = 7, MAX_SLOTS = 16 };
enum { RANGE_PUSH = 9, RANGE_POP = 11 };

typedef void (*function_slot)(void);

static function_slot slots[MODULE_COUNT][MAX_SLOTS];

static int get_module_table(int module, function_slot ***table,
                            unsigned *size) {
  // The core, driver API, OpenCL, runtime API, domain and synchronisation
  // modules.
  static const unsigned sizes[MODULE_COUNT] = {0, 16, 9, 15, 7, 16, 7};
  static function_slot *tables[MODULE_COUNT][MAX_SLOTS + 1];

  if (module < CORE_MODULE || module >= MODULE_COUNT)
    return 0;
  for (unsigned i = 1; i < sizes[module]; i++)
    tables[module][i] = &slots[module][i];
  if (table)
    *table = tables[module];
  if (size)
    *size = sizes[module];
  return 1;
}

static void ignore_version(uint32_t) {}

static const void *get_export_table(uint32_t id) {
  static const struct {
    size_t bytes;
    int (*get_module_table)(int, function_slot ***, unsigned *);
  } callbacks = {sizeof callbacks, get_module_table};
  static const struct {
    size_t bytes;
    uint32_t version;
    uint32_t reserved;
    void (*set_injection_version)(uint32_t);
  } version = {sizeof version, NVTX_VERSION, 0, ignore_version};
  if (id == CALLBACKS_TABLE)
    return &callbacks;
  return id == VERSION_TABLE ? &version : nullptr;
}

static bool connect_to_profiler(void) {
  const char *path = secure_getenv("NVTX_INJECTION64_PATH");
  void *library = path && *path ? open_library(path, RTLD_LAZY) : nullptr;
  int (*initialize)(const void *(*)(uint32_t)) = nullptr;
  if (library)
    *(void **)&initialize = dlsym(library, "InitializeInjectionNvtx2");
  return initialize && initialize(get_export_table) &&
         slots[CORE_MODULE][RANGE_PUSH] && slots[CORE_MODULE][RANGE_POP];
}

static bool is_connected(void) {
  static bool was_tried;
  static bool connected;
  connected = was_tried ? connected : connect_to_profiler();
  was_tried = true;
  return connected;
}

void nvtx_push_range(const struct source_location *location) {
  if (!is_connected())
    return;
  char *name = format_string("%s (%s:%" PRIu32 ")", location->function,
                             location->file, location->line);
  ((int (*)(const char *))slots[CORE_MODULE][RANGE_PUSH])(name);
  free(name);
}

void nvtx_pop_range(void) {
  if (is_connected())
    ((int (*)(void))slots[CORE_MODULE][RANGE_POP])();
}

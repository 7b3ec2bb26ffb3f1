// The program's own modules and kernels.
#include "api/call.h"
#include "device/kernel.h"
#include "execution/entry.h"
#include "trace/statistics.h"

#include <stdlib.h>
#include <string.h>

struct polylift_module {
  struct device_context *device;
  unsigned reference_count;
  struct link_options link_options;
  struct string_list compiler_flags;
  struct string_list symbols; // Each export, followed by its mangled name.
  struct link_input *inputs;  // The module owns their names and data.
  size_t input_count;
  size_t input_capacity;
  char *log;
  struct driver_module *handle; // Null until the module is linked.
};

struct polylift_kernel {
  polylift_module *module;
  struct kernel kernel;
};

static polylift_module *create_module(struct device_context *device,
                                      const polylift_options *options) {
  polylift_module *module = allocate_array(1, sizeof *module);
  module->device = device;
  module->reference_count = 1;
  module->log = copy_string("");
  if (options) {
    module->link_options = (struct link_options){
        .debug_info = options->debug_info, .line_info = options->line_info};
    driver_add_compiler_flags(&module->compiler_flags, options,
                              /*allows_contraction=*/true);
  }
  return module;
}

polylift_result polylift_createModule(polylift_module **module,
                                      const polylift_options *options) {
  struct device_context *device = get_device_context();
  polylift_result result =
      begin_api_call(device, check_not_null(__func__, "module", module));
  if (module)
    *module = result ? nullptr : create_module(device, options);
  return end_api_call(result);
}

static void clear_inputs(polylift_module *module) {
  for (size_t i = 0; i < module->input_count; i++) {
    free((void *)module->inputs[i].name);
    free((void *)module->inputs[i].data);
  }
  module->input_count = 0;
}

void polylift_freeModule(polylift_module *module) {
  enter_runtime();
  if (module && --module->reference_count == 0) {
    // Queued launches may still need its code.
    if (module->handle && device_is_open(module->device) &&
        device_synchronize(module->device))
      driver_unload_module(module->handle);
    clear_inputs(module);
    string_list_free(&module->compiler_flags);
    string_list_free(&module->symbols);
    free(module->inputs);
    free(module->log);
    free(module);
  }
  leave_runtime();
}

const char *polylift_moduleLog(const polylift_module *module) {
  return module ? module->log : "";
}

// Frees `text`, which may be null.
static void append_to_log(polylift_module *module, char *text) {
  char *log = format_string("%s%s", module->log, text ? text : "");
  free(module->log);
  free(text);
  module->log = log;
}

enum module_state { UNLINKED, LINKED };

// As begin_api_call, for a function that needs `module` to be in `state`.
static polylift_result begin_module_call(const char *function,
                                         const polylift_module *module,
                                         enum module_state state,
                                         bool are_arguments_valid) {
  polylift_result result = begin_api_call(
      module ? module->device : get_device_context(),
      check_not_null(function, "module", module) && are_arguments_valid);
  if (result || (module->handle ? LINKED : UNLINKED) == state)
    return result;
  set_error(REASON_None, "%s: module is %s", function,
            state == LINKED ? "not linked; call polylift_linkModule first"
                            : "already linked");
  return POLYLIFT_INVALID_ARGUMENT;
}

static void add_input(polylift_module *module, enum code_format format,
                      const char *name, const void *data, size_t bytes) {
  RESERVE(module->inputs, module->input_capacity, module->input_count + 1);
  module->inputs[module->input_count++] =
      (struct link_input){format, copy_string(name ? name : "input"),
                          copy_array(data, bytes, 1), bytes};
}

static void add_assembly(polylift_module *module, const char *name,
                         const char *assembly) {
  add_input(module, CODE_ASSEMBLY, name, assembly, strlen(assembly) + 1);
}

polylift_result polylift_addPtx(polylift_module *module, const char *name,
                                const char *ptx) {
  polylift_result result = begin_module_call(
      __func__, module, UNLINKED, check_not_null(__func__, "ptx", ptx));
  if (!result)
    add_assembly(module, name, ptx);
  return end_api_call(result);
}

static polylift_result add_binary(const char *function, polylift_module *module,
                                  enum code_format format, const char *name,
                                  const void *data, size_t bytes) {
  polylift_result result = begin_module_call(
      function, module, UNLINKED,
      check_not_null(function, "data", data) &&
          (bytes ||
           set_error(REASON_None, "%s: bytes is 0; expected at least 1",
                     function)));
  if (!result)
    add_input(module, format, name, data, bytes);
  return end_api_call(result);
}

polylift_result polylift_addCubin(polylift_module *module, const char *name,
                                  const void *data, size_t bytes) {
  return add_binary(__func__, module, CODE_OBJECT, name, data, bytes);
}

polylift_result polylift_addLibrary(polylift_module *module, const char *name,
                                    const void *data, size_t bytes) {
  return add_binary(__func__, module, CODE_LIBRARY, name, data, bytes);
}

polylift_result polylift_addSource(polylift_module *module,
                                   const polylift_source *source) {
  polylift_result result = begin_module_call(
      __func__, module, UNLINKED,
      check_not_null(__func__, "source", source) &&
          check_not_null(__func__, "source->text", source->text));
  if (result)
    return end_api_call(result);
  struct compilation compilation;
  result = driver_compile_source(module->device->driver, source,
                                 &module->compiler_flags, &module->symbols,
                                 &compilation);
  append_to_log(module, compilation.log);
  if (!result)
    add_assembly(module, source->name, compilation.assembly);
  free(compilation.assembly);
  return end_api_call(result);
}

polylift_result polylift_linkModule(polylift_module *module) {
  polylift_result result = begin_module_call(__func__, module, UNLINKED, true);
  if (result)
    return end_api_call(result);
  double start_time = get_monotonic_seconds();
  char *log = nullptr;
  if (driver_link_module(module->inputs, module->input_count,
                         module->link_options, &module->handle, &log))
    clear_inputs(module);
  else
    result = POLYLIFT_LINK_ERROR;
  record_jit(start_time, log);
  append_to_log(module, log);
  return end_api_call(result);
}

static const char *get_mangled_name(const polylift_module *module,
                                    const char *name) {
  for (size_t i = 0; i < module->symbols.count; i += 2)
    if (strcmp(module->symbols.items[i], name) == 0)
      return module->symbols.items[i + 1];
  return name;
}

static polylift_result create_kernel(polylift_module *module, const char *name,
                                     polylift_kernel **kernel) {
  struct driver_function *function = nullptr;
  if (!driver_find_function(module->handle, get_mangled_name(module, name),
                            &function)) {
    set_error(REASON_None, "no kernel '%s' is exported: %s", name,
              last_error.message);
    return POLYLIFT_NOT_FOUND;
  }
  *kernel = allocate_array(1, sizeof **kernel);
  **kernel = (polylift_kernel){
      module, {.name = copy_string(name), .function = function}};
  module->reference_count++;
  return POLYLIFT_OK;
}

polylift_result polylift_findKernel(polylift_module *module, const char *name,
                                    polylift_kernel **kernel) {
  if (kernel)
    *kernel = nullptr;
  polylift_result result =
      begin_module_call(__func__, module, LINKED,
                        check_not_null(__func__, "name", name) &&
                            check_not_null(__func__, "kernel", kernel));
  return end_api_call(result ? result : create_kernel(module, name, kernel));
}

polylift_result polylift_getKernel(const char *ptx, const char *name,
                                   polylift_kernel **kernel) {
  if (kernel)
    *kernel = nullptr;
  struct device_context *device = get_device_context();
  polylift_result result =
      begin_api_call(device, check_not_null(__func__, "ptx", ptx) &&
                                 check_not_null(__func__, "name", name) &&
                                 check_not_null(__func__, "kernel", kernel));
  if (result)
    return end_api_call(result);
  polylift_module *module = create_module(device, nullptr);
  add_assembly(module, name, ptx);
  result = polylift_linkModule(module);
  if (!result)
    result = create_kernel(module, name, kernel);
  polylift_freeModule(module);
  return end_api_call(result);
}

void polylift_freeKernel(polylift_kernel *kernel) {
  if (!kernel)
    return;
  polylift_freeModule(kernel->module);
  free(kernel->kernel.name);
  free(kernel);
}

static polylift_size normalize_size(polylift_size size) {
  return (polylift_size){size.x, MAX(size.y, 1), MAX(size.z, 1)};
}

static uint64_t get_volume(polylift_size size) {
  return (uint64_t)size.x * size.y * size.z;
}

polylift_result polylift_launchKernel(polylift_kernel *kernel,
                                      polylift_size grid, polylift_size block,
                                      unsigned shared_bytes, void **arguments) {
  struct device_context *device =
      kernel ? kernel->module->device : get_device_context();
  polylift_result result =
      begin_api_call(device, check_not_null(__func__, "kernel", kernel));
  if (result)
    return end_api_call(result);
  struct launch_config config = {.grid = normalize_size(grid),
                                 .block = normalize_size(block),
                                 .shared_bytes = shared_bytes};
  result = get_device_result(
      kernel_launch(device, &kernel->kernel, &config, arguments));
  if (!result)
    record_launch(nullptr, kernel->kernel.name, get_volume(config.grid),
                  (uint32_t)get_volume(config.block));
  return end_api_call(result);
}

#include "device/cuda/nvrtc.h"

#include "device/cuda/connection.h"
#include "support/error.h"
#include "support/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct _nvrtcProgram *nvrtc_program;
typedef const char *const *string_array;

// Each returns an nvrtcResult, which is zero on success.
// clang-format off
#define NVRTC_FUNCTIONS(X)                                                     \
  X(nvrtcVersion, (int *, int *))                                              \
  X(nvrtcGetNumSupportedArchs, (int *))                                        \
  X(nvrtcGetSupportedArchs, (int *))                                           \
  X(nvrtcCreateProgram,                                                        \
    (nvrtc_program *, const char *, const char *, int, string_array, string_array))  \
  X(nvrtcDestroyProgram, (nvrtc_program *))                                    \
  X(nvrtcAddNameExpression, (nvrtc_program, const char *))                     \
  X(nvrtcCompileProgram, (nvrtc_program, int, string_array))                      \
  X(nvrtcGetProgramLogSize, (nvrtc_program, size_t *))                         \
  X(nvrtcGetProgramLog, (nvrtc_program, char *))                               \
  X(nvrtcGetPTXSize, (nvrtc_program, size_t *))                                \
  X(nvrtcGetPTX, (nvrtc_program, char *))                                      \
  X(nvrtcGetLoweredName, (nvrtc_program, const char *, const char **))
// clang-format on

static struct {
#define X(name, parameters) int(*name) parameters;
  NVRTC_FUNCTIONS(X)
#undef X
  const char *(*nvrtcGetErrorString)(int);
} nvrtc;

static bool check_status(int status, const char *function_name) {
  return status == 0 ||
         set_error(REASON_JitFailure, "%s failed: %s", function_name,
                   nvrtc.nvrtcGetErrorString(status));
}

#define CALL_NVRTC(name, ...) check_status(nvrtc.name(__VA_ARGS__), #name)

static void add_all(struct string_list *flags, const char *prefix,
                    string_array list) {
  for (; list && *list; list++)
    string_list_add(flags, prefix, *list);
}

void driver_add_compiler_flags(struct string_list *flags,
                               const polylift_options *options,
                               bool allows_contraction) {
  if (options->fast_math)
    string_list_add(flags, "--use_fast_math", "");
  if (options->debug_info)
    string_list_add(flags, "--device-debug", "");
  if (options->line_info)
    string_list_add(flags, "--generate-line-info", "");
  if (options->relocatable)
    string_list_add(flags, "--relocatable-device-code=true", "");
  if (!allows_contraction)
    string_list_add(flags, "--fmad=false", "");
  if (options->standard)
    string_list_add(flags, "--std=", options->standard);
  add_all(flags, "--define-macro=", options->defines);
  add_all(flags, "--include-path=", options->include_paths);
  add_all(flags, "", options->flags);
}

// If CUDA_HOME is set, searches only that toolkit.
static void *open_nvrtc(void) {
  static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12",
                                      "libnvrtc.so"};
  const char *home = secure_getenv("CUDA_HOME");
  bool has_home = home && *home;
  void *library = nullptr;
  for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++) {
    char *path = format_string("%s/lib64/%s",
                               has_home ? home : "/usr/local/cuda", names[i]);
    library = has_home ? nullptr : open_library(names[i], RTLD_NOW);
    library = library ? library : open_library(path, RTLD_NOW);
    free(path);
  }
  if (!library)
    set_error(REASON_JitFailure,
              "NVRTC was not found: set CUDA_HOME to a CUDA toolkit that has "
              "lib64/libnvrtc.so");
  return library;
}

static bool find_functions(void *library) {
  bool is_found = library;
#define X(name, parameters)                                                    \
  is_found =                                                                   \
      is_found && find_symbol(library, "NVRTC", #name, (void **)&nvrtc.name);
  NVRTC_FUNCTIONS(X)
  X(nvrtcGetErrorString, )
#undef X
  return is_found;
}

static bool load_nvrtc(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static bool is_loaded;
  pthread_mutex_lock(&lock);
  bool is_found = is_loaded = is_loaded || find_functions(open_nvrtc());
  pthread_mutex_unlock(&lock);
  return is_found;
}

// Returns the newest architecture that both NVRTC and the GPU support.
static int select_architecture(const struct driver *driver) {
  int count = 0;
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  int *supported = allocate_array(count, sizeof *supported);
  nvrtc.nvrtcGetSupportedArchs(supported);
  int best = 0;
  for (int i = 0; i < count; i++)
    if (supported[i] <= driver->architecture)
      best = MAX(best, supported[i]);
  free(supported);
  return best ? best : driver->architecture;
}

static bool create_program(nvrtc_program *program,
                           const polylift_source *source) {
  int count = 0;
  while (source->headers && source->headers[count].name)
    count++;
  const char **texts = allocate_array(2 * (size_t)count, sizeof *texts);
  for (int i = 0; i < count; i++) {
    texts[i] = source->headers[i].text;
    texts[count + i] = source->headers[i].name;
  }
  bool is_created = CALL_NVRTC(nvrtcCreateProgram, program, source->text,
                               source->name, count, texts, texts + count);
  free(texts);
  for (string_array name = source->exports; is_created && name && *name; name++)
    is_created = CALL_NVRTC(nvrtcAddNameExpression, *program, *name);
  return is_created;
}

static bool has_disk_cache(void) {
  int major = 0;
  int minor = 0;
  nvrtc.nvrtcVersion(&major, &minor);
  return major > 12 || (major == 12 && minor >= 9);
}

static bool compile_program(const struct driver *driver, nvrtc_program program,
                            const struct string_list *flags) {
  char target[64];
  snprintf(target, sizeof target, "--gpu-architecture=compute_%d",
           select_architecture(driver));
  const char **all = allocate_array(flags->count + 2, sizeof *all);
  int count = 0;
  all[count++] = target;
  if (has_disk_cache())
    all[count++] = "--no-cache";
  for (size_t i = 0; i < flags->count; i++)
    all[count++] = flags->items[i];
  bool is_compiled = CALL_NVRTC(nvrtcCompileProgram, program, count, all);
  free(all);
  return is_compiled;
}

static char *get_string(nvrtc_program program,
                        int (*get_size)(nvrtc_program, size_t *),
                        int (*get)(nvrtc_program, char *)) {
  size_t bytes = 0;
  get_size(program, &bytes);
  char *text = allocate_array(bytes + 1, 1);
  get(program, text);
  return text;
}

// The driver rejects PTX with a newer version than its own, even if it supports
// every instruction. CUDA 11.0 has PTX 7.0, and the two versions have advanced
// together since, except that CUDA 12.6 has no new PTX version.
static void limit_ptx_version(const struct driver *driver, char *ptx) {
  int major = driver->version / 1000;
  int minor = driver->version % 1000 / 10;
  char newest[32];
  int length = snprintf(newest, sizeof newest, "\n.version %d.%d\n", major - 4,
                        minor - (major == 12 && minor >= 6));
  char *directive = strstr(ptx, "\n.version ");
  if (directive && strncmp(directive, newest, length) > 0 &&
      directive[length - 1] == '\n')
    memcpy(directive, newest, length);
}

static bool add_mangled_names(nvrtc_program program, string_array exports,
                              struct string_list *symbols) {
  for (; exports && *exports; exports++) {
    const char *symbol = nullptr;
    if (!CALL_NVRTC(nvrtcGetLoweredName, program, *exports, &symbol))
      return false;
    string_list_add(symbols, "", *exports);
    string_list_add(symbols, "", symbol);
  }
  return true;
}

polylift_result driver_compile_source(const struct driver *driver,
                                      const polylift_source *source,
                                      const struct string_list *flags,
                                      struct string_list *symbols,
                                      struct compilation *compilation) {
  *compilation = (struct compilation){};
  if (!load_nvrtc())
    return POLYLIFT_NO_NVRTC;
  nvrtc_program program = nullptr;
  if (create_program(&program, source) &&
      compile_program(driver, program, flags) &&
      add_mangled_names(program, source->exports, symbols))
    compilation->assembly =
        get_string(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  if (compilation->assembly)
    limit_ptx_version(driver, compilation->assembly);
  if (program) {
    compilation->log = get_string(program, nvrtc.nvrtcGetProgramLogSize,
                                  nvrtc.nvrtcGetProgramLog);
    nvrtc.nvrtcDestroyProgram(&program);
  }
  if (compilation->assembly)
    return POLYLIFT_OK;
  if (compilation->log && *compilation->log)
    set_error(REASON_JitFailure, "%s", compilation->log);
  return POLYLIFT_COMPILE_ERROR;
}

bool cuda_read_device_runtime(struct link_input *input) {
  Dl_info library;
  if (!load_nvrtc() || !dladdr(*(void **)&nvrtc.nvrtcCreateProgram, &library))
    return set_error(REASON_JitFailure, "the code needs libcudadevrt.a, but %s",
                     last_error.message);
  const char *name = strrchr(library.dli_fname, '/');
  char *path = format_string("%.*s/libcudadevrt.a",
                             name ? (int)(name - library.dli_fname) : 1,
                             name ? library.dli_fname : ".");
  FILE *file = fopen(path, "rbe");
  struct stat status;
  bool is_readable = file && fstat(fileno(file), &status) == 0;
  if (is_readable) {
    void *data = allocate_array(status.st_size, 1);
    *input = (struct link_input){CODE_LIBRARY, copy_string(path), data,
                                 fread(data, 1, status.st_size, file)};
  } else {
    set_error(REASON_JitFailure,
              "the code needs the device runtime, but %s cannot be read", path);
  }
  if (file)
    fclose(file);
  free(path);
  return is_readable;
}

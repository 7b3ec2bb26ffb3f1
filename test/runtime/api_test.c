// Tests the functions of polylift/runtime.h.
#include "polylift/runtime.h"

#include "check.h"
#include "loop.h"

#include "trace/statistics.h"

#include <stdlib.h>
#include <string.h>

#define PTX_START ".version 6.3\n.target sm_75\n.address_size 64\n"

enum { COUNT = 64, SKIPPED = 77 };

static const char double_ptx[] =
    PTX_START ".visible .entry twice(.param .u64 data) {\n"
              "  .reg .b32 %x; .reg .b64 %at;\n"
              "  ld.param.u64 %at, [data];\n"
              "  mov.u32 %x, %tid.x;\n"
              "  mad.wide.u32 %at, %x, 4, %at;\n"
              "  ld.global.u32 %x, [%at];\n"
              "  add.u32 %x, %x, %x;\n"
              "  st.global.u32 [%at], %x;\n"
              "  ret;\n"
              "}\n";

static void launch_kernel(void *const *device, void *stream, void *kernel) {
  CHECK(stream);
  CHECK(!polylift_launchKernel(kernel, (polylift_size){1, 0, 0},
                               (polylift_size){COUNT, 1, 1}, 0,
                               (void *[]){(void *)device}));
}

static void check_multiplies(polylift_kernel *kernel, uint32_t factor) {
  uint32_t *before = create_random_array(COUNT);
  uint32_t after[COUNT];
  void *device = nullptr;
  CHECK(!polylift_allocate(&device, sizeof after));
  CHECK(!polylift_copyToDevice(device, before, sizeof after));
  launch_kernel(&device, kernel, kernel);
  CHECK(!polylift_copyToHost(after, device, sizeof after));
  CHECK(!polylift_free(device) && !polylift_synchronize());
  for (size_t i = 0; i < COUNT; i++)
    CHECK(after[i] == factor * before[i]);
}

static polylift_kernel *get_doubling_kernel(void) {
  polylift_kernel *kernel = nullptr;
  CHECK(!polylift_getKernel(double_ptx, "twice", &kernel));
  return kernel;
}

static polylift_kernel *retained_kernel;

static void free_retained_kernel(void) { polylift_freeKernel(retained_kernel); }

TEST(auto, kernel_outlives_module_and_context) {
  atexit(free_retained_kernel);
  retained_kernel = get_doubling_kernel();
  check_multiplies(retained_kernel, 2);
}

static bool fails_with(polylift_result result, polylift_result expected,
                       const char *text) {
  fprintf(stderr, "%s\n", polylift_lastError());
  return result == expected && strstr(polylift_lastError(), text);
}

TEST(auto, link_errors_name_their_cause) {
  polylift_kernel *kernel = nullptr;
  CHECK(fails_with(polylift_getKernel(double_ptx, "thrice", &kernel),
                   POLYLIFT_NOT_FOUND, "'thrice'"));
  char *truncated = strndup(double_ptx, sizeof double_ptx / 2);
  CHECK(fails_with(polylift_getKernel(truncated, "twice", &kernel),
                   POLYLIFT_LINK_ERROR, "line"));
  free(truncated);
  CHECK(fails_with(
      polylift_getKernel(PTX_START ".extern .func absent();\n"
                                   ".visible .entry k() { call absent; ret; }",
                         "k", &kernel),
      POLYLIFT_LINK_ERROR, "absent"));
  CHECK(fails_with(polylift_getKernel(nullptr, "k", &kernel),
                   POLYLIFT_INVALID_ARGUMENT, "null"));
  void *device = nullptr;
  CHECK(polylift_allocate(&device, (size_t)1 << 50) == POLYLIFT_OUT_OF_MEMORY);
  CHECK(!kernel && !device);
}

// The table gives each module device memory of its own.
static void cycle_modules(int cycles) {
  static const char ptx[] = PTX_START ".visible .global .b8 table[65536];\n"
                                      ".visible .entry idle() { ret; }\n";
  for (int cycle = 0; cycle < cycles; cycle++) {
    polylift_kernel *kernel = nullptr;
    CHECK(!polylift_getKernel(ptx, "idle", &kernel));
    CHECK(!polylift_launchKernel(kernel, (polylift_size){1, 1, 1},
                                 (polylift_size){1, 1, 1}, 0, nullptr));
    polylift_freeKernel(kernel);
  }
}

TEST(auto, modules_leak_nothing, RUN_SERIAL) {
  cycle_modules(500);
  struct memory_usage steady_state = get_memory_usage();
  cycle_modules(1000);
  // NVIDIA's driver keeps a little itself. A leak would take 32 bytes a cycle,
  // which is malloc's smallest block.
  CHECK(has_not_grown(steady_state, 24 * KIB));
}

TEST(never, calls_report_no_device) {
  polylift_module *module = nullptr;
  CHECK(polylift_createModule(&module, nullptr) == POLYLIFT_NO_DEVICE &&
        !module);
  CHECK(polylift_callOnDevice(launch_kernel, nullptr, nullptr, 0) ==
        POLYLIFT_NO_DEVICE);
}

TEST(always, host_function_uses_resident_data, NEEDS_STATISTICS) {
  uint32_t *data = create_random_array(COUNT);
  uint32_t *expected = clone_array(data, COUNT);
  struct loop loop = make_flat_loop(data, data, COUNT);
  polylift_buffer buffer = {data, COUNT * sizeof *data, POLYLIFT_UPDATES};
  polylift_kernel *kernel = get_doubling_kernel();
  for (int step = 0; step < 10; step++) {
    CHECK(run_loop(&loop));
    CHECK(!(step < 9 ? polylift_call_on_device : polylift_callOnDevice)(
        launch_kernel, kernel, &buffer, 1));
    for (size_t i = 0; i < COUNT; i++)
      expected[i] = 2 * ((expected[i] * 3) + 1);
  }
  CHECK(memcmp(data, expected, buffer.bytes) == 0);
  CHECK(statistics.totals.bytes_to_device == buffer.bytes);
  CHECK(statistics.totals.bytes_to_host == buffer.bytes);
  polylift_freeKernel(kernel);
}

static polylift_result add_source(polylift_module **module,
                                  polylift_source source) {
  polylift_options options = {.standard = "c++17",
                              .defines = (const char *[]){"EXTRA=2", nullptr}};
  CHECK(!polylift_createModule(module, &options));
  return polylift_addSource(*module, &source);
}

TEST(auto, source_is_compiled_in_memory) {
  polylift_module *module = nullptr;
  polylift_source source = {
      "scale.cu",
      "#include \"factor.h\"\n"
      "template <int N> __global__ void scale(unsigned *a) {\n"
      "  a[threadIdx.x] *= N * factor + EXTRA;\n"
      "}\n",
      (polylift_header[]){{"factor.h", "constexpr int factor = 5;"}, {}},
      (const char *[]){"scale<3>", nullptr}};
  polylift_result result = add_source(&module, source);
  if (result == POLYLIFT_NO_NVRTC)
    exit(SKIPPED);
  polylift_kernel *kernel = nullptr;
  CHECK(!result && !polylift_linkModule(module));
  CHECK(!polylift_findKernel(module, "scale<3>", &kernel));
  polylift_freeModule(module);
  check_multiplies(kernel, 17);
  polylift_freeKernel(kernel);

  source.exports = (const char *[]){"shift<3>", nullptr};
  CHECK(
      fails_with(add_source(&module, source), POLYLIFT_COMPILE_ERROR, "shift"));
  polylift_freeModule(module);
  source = (polylift_source){.name = "bad.cu", .text = "\nint x = ;"};
  CHECK(add_source(&module, source) == POLYLIFT_COMPILE_ERROR);
  CHECK(strstr(polylift_moduleLog(module), "bad.cu(2)"));
  polylift_freeModule(module);
}

TEST(auto, missing_nvrtc_error_names_cuda_home) {
  setenv("CUDA_HOME", "/nonexistent", 1);
  polylift_module *module = nullptr;
  CHECK(fails_with(add_source(&module, (polylift_source){.text = ""}),
                   POLYLIFT_NO_NVRTC, "CUDA_HOME"));
  polylift_freeModule(module);
}

static bool is_invalid(polylift_result result, const char *message) {
  return fails_with(result, POLYLIFT_INVALID_ARGUMENT, message);
}

TEST(auto, argument_errors_name_parameter_and_value) {
  uint32_t data[COUNT] = {};
  polylift_buffer buffers[] = {{data, sizeof data, POLYLIFT_READS},
                               {data, sizeof data, 7}};
  CHECK(is_invalid(polylift_callOnDevice(launch_kernel, nullptr, buffers, 2),
                   "polylift_callOnDevice: buffers[1].use is 7; expected "
                   "POLYLIFT_READS, POLYLIFT_OVERWRITES or POLYLIFT_UPDATES"));
  buffers[0].bytes = SIZE_MAX;
  CHECK(is_invalid(polylift_callOnDevice(launch_kernel, nullptr, buffers, 1),
                   "and bytes 18446744073709551615; expected a range below"));
  buffers[0] = (polylift_buffer){nullptr, 8, POLYLIFT_READS};
  CHECK(is_invalid(polylift_callOnDevice(launch_kernel, nullptr, buffers, 1),
                   "buffers[0].host is null, but buffers[0].bytes is 8"));
  CHECK(is_invalid(polylift_callOnDevice(launch_kernel, nullptr, nullptr, 3),
                   "buffers is null, but count is 3"));
  CHECK(is_invalid(polylift_copyToHost(data, nullptr, 4),
                   "polylift_copyToHost: device is null, but bytes is 4"));
  CHECK(!polylift_copyToHost(nullptr, nullptr, 0));
  CHECK(is_invalid(polylift_addSource(nullptr, nullptr),
                   "polylift_addSource: module is null"));

  polylift_module *module = nullptr;
  polylift_kernel *kernel = nullptr;
  CHECK(!polylift_createModule(&module, nullptr));
  CHECK(is_invalid(polylift_addCubin(module, "empty", data, 0),
                   "polylift_addCubin: bytes is 0"));
  CHECK(is_invalid(polylift_findKernel(module, "twice", &kernel),
                   "polylift_findKernel: module is not linked"));
  polylift_freeModule(module);
}

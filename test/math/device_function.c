#include "device_function.h"

#include "device/cuda/math_calls.h"
#include "device/driver.h"
#include "support/common.h"
#include "support/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { BLOCK_THREADS = 128, MAX_PRINTED_MISMATCHES = 3 };

void check_status(int status, const char *call) {
  if (status == CU_SUCCESS)
    return;
  fprintf(stderr, "%s returned %d; expected CUDA_SUCCESS\n", call, status);
  exit(EXIT_FAILURE);
}

static struct driver *driver;

void use_device(void) {
  struct device_properties properties;
  if (driver ? !driver_attach_thread(driver)
             : !driver_open(&driver, 0, &properties))
    exit_with_error("%s", last_error.message);
}

cu_module load_math_module(const char *ptx,
                           const struct math_function **functions,
                           size_t function_count) {
  struct math_imports math = {.functions = functions, .count = function_count};
  cu_module module;
  char *log = nullptr;
  if (!driver_load_image(driver, &(struct polylift_image){.data = ptx}, nullptr,
                         &math, &module, &log))
    exit_with_error("%s", last_error.message);
  free(log);
  return module;
}

uint64_t find_host_function(const char *name) {
  void *library =
      dlopen(*name == '_' ? "libgcc_s.so.1" : "libm.so.6", RTLD_LAZY);
  return library ? (uintptr_t)dlsym(library, name) : 0;
}

const char *get_function_name(size_t index) {
  static const char *const names[] = {
#define X(name, arguments, results) #name,
      POLYLIFT_MATH_FUNCTIONS(X)
#undef X
  };
  // flang's functions come last, and only Fortran programs contain them.
  return strstr(names[index], POLYLIFT_MATH_FORTRAN_PREFIX) ? nullptr
                                                            : names[index];
}

// Declares the function, as the plugin's PTX does. Its kernel copies the
// returned structure to `outcomes`. If `arguments` is zero, sample n's argument
// is `first` + n. The runtime inlines only a call with LLVM's comments.
static char *format_kernel(const struct math_signature *signature,
                           bool is_inlined) {
  struct math_return_layout layout = get_math_return_layout(signature);
  size_t argument_count = strlen(signature->arguments), bytes;
  char *text;
  FILE *stream = open_memstream(&text, &bytes);
  fprintf(
      stream,
      ".version 6.3\n.target sm_75\n.address_size 64\n"
      ".extern .func " POLYLIFT_MATH_PREFIX "%s();\n"
      ".visible .entry evaluate(.param .u64 arguments, .param .u64 outcomes,"
      " .param .u32 first, .param .u32 count) {\n"
      ".reg .pred %%p; .reg .b32 %%index, %%v32; .reg .b64 %%in, %%out, "
      "%%v64;\n"
      "mov.u32 %%index, %%ctaid.x; mov.u32 %%v32, %%tid.x;\n"
      "mad.lo.u32 %%index, %%index, %d, %%v32;\n"
      "ld.param.u32 %%v32, [count]; setp.ge.u32 %%p, %%index, %%v32;\n"
      "@%%p ret;\n"
      "ld.param.u64 %%in, [arguments]; setp.ne.u64 %%p, %%in, 0;\n"
      "mad.wide.u32 %%in, %%index, %zu, %%in;\n"
      "ld.param.u64 %%out, [outcomes];\n"
      "mad.wide.u32 %%out, %%index, %u, %%out;\n"
      "ld.param.u32 %%v32, [first]; add.u32 %%v32, %%v32, %%index;\n"
      "{%s\n.param .align %u .b8 retval0[%u];\n",
      signature->name, BLOCK_THREADS, 8 * argument_count, layout.bytes,
      is_inlined ? " // callseq" : "", layout.alignment, layout.bytes);
  for (size_t i = 0; i < argument_count; i++)
    fprintf(stream,
            ".param .b%2$u param%1$zu;\n"
            "@%%p ld.global.b%2$u %%v%2$u, [%%in+%3$zu];\n"
            "st.param.b%2$u [param%1$zu], %%v%2$u;\n",
            i, get_type_bits(signature->arguments[i]), 8 * i);
  fprintf(stream, "call (retval0), " POLYLIFT_MATH_PREFIX "%s, (",
          signature->name);
  for (size_t i = 0; i < argument_count; i++)
    fprintf(stream, "%sparam%zu", i ? ", " : "", i);
  fputs(");\n", stream);
  for (size_t i = 0; i < layout.field_count; i++)
    fprintf(stream,
            "ld.param.b%1$u %%v%1$u, [retval0+%2$u];\n"
            "st.global.b%1$u [%%out+%2$u], %%v%1$u;\n",
            layout.field_bits[i], layout.offsets[i]);
  fputs("} // callseq\nret;\n}\n", stream);
  fclose(stream);
  return text;
}

bool load_device_function(struct device_function *function,
                          const struct math_signature *signature,
                          uint64_t host_address, bool is_inlined) {
  const struct math_function *translated =
      translate_math_function(signature, host_address);
  if (!translated)
    return false;
  *function = (struct device_function){signature, host_address,
                                       translated->may_bail_out, nullptr};
  char *ptx = format_kernel(signature, is_inlined);
  CHECK_DRIVER(cuModuleGetFunction, &function->kernel,
               load_math_module(ptx, &translated, 1), "evaluate");
  free(ptx);
  return true;
}

struct batch create_batch(size_t capacity) {
  struct batch batch = {.capacity = capacity};
  size_t argument_bytes = 8 * POLYLIFT_MATH_MAX_ARGUMENTS * (capacity + 1);
  size_t outcome_bytes = 8 * (POLYLIFT_MATH_MAX_RESULTS + 1) * capacity;
  CHECK_DRIVER(cuMemHostAlloc, (void **)&batch.arguments, argument_bytes, 0);
  CHECK_DRIVER(cuMemHostAlloc, (void **)&batch.outcomes, outcome_bytes, 0);
  CHECK_DRIVER(cuMemAlloc, &batch.device_arguments, argument_bytes);
  CHECK_DRIVER(cuMemAlloc, &batch.device_outcomes, outcome_bytes);
  CHECK_DRIVER(cuStreamCreate, &batch.stream, CU_STREAM_NON_BLOCKING);
  return batch;
}

static void evaluate_batch(const struct device_function *function,
                           struct batch *batch, uint64_t device_arguments,
                           uint32_t first, uint32_t count) {
  void *parameters[] = {&device_arguments, &batch->device_outcomes, &first,
                        &count};
  CHECK_DRIVER(cuLaunchKernel, function->kernel,
               (count + BLOCK_THREADS - 1) / BLOCK_THREADS, 1, 1, BLOCK_THREADS,
               1, 1, 0, batch->stream, parameters, nullptr);
  CHECK_DRIVER(cuMemcpyDtoHAsync, batch->outcomes, batch->device_outcomes,
               (size_t)count *
                   get_math_return_layout(function->signature).bytes,
               batch->stream);
  CHECK_DRIVER(cuStreamSynchronize, batch->stream);
}

static void compare_outcome(const struct device_function *function,
                            const struct math_return_layout *layout,
                            const uint64_t *arguments, const char *returned,
                            struct comparison *comparison) {
  const struct math_signature *signature = function->signature;
  size_t result_count = layout->field_count - 1;
  struct ir_outcome actual = {
      .error_number = *(const int *)(returned + layout->offsets[result_count])};
  if (actual.error_number == POLYLIFT_MATH_BAIL_OUT) {
    comparison->bail_out_count++;
    return;
  }
  for (size_t i = 0; i < result_count; i++) {
    const void *field = returned + layout->offsets[i];
    actual.results[i] = layout->field_bits[i] == 64 ? *(const uint64_t *)field
                                                    : *(const uint32_t *)field;
  }
  struct ir_outcome expected =
      call_host_function(signature, function->host_address, arguments);
  if (are_outcomes_equal(&actual, &expected))
    return;
  uint64_t *count = are_outcomes_equivalent(signature, actual, expected)
                        ? &comparison->nan_mismatch_count
                        : &comparison->mismatch_count;
  if (++*count <= MAX_PRINTED_MISMATCHES)
    fprintf(stderr,
            "%s(%#" PRIx64 ", %#" PRIx64 ") is (%#" PRIx64 ", %#" PRIx64
            ") with errno %d; expected (%#" PRIx64 ", %#" PRIx64
            ") with errno %d\n",
            signature->name, arguments[0],
            signature->arguments[1] ? arguments[1] : 0, actual.results[0],
            actual.results[1], actual.error_number, expected.results[0],
            expected.results[1], expected.error_number);
}

void compare_samples(const struct device_function *function,
                     struct batch *batch, enum sample_kind kind, uint64_t first,
                     size_t count, struct comparison *comparison) {
  struct math_return_layout layout =
      get_math_return_layout(function->signature);
  size_t stride = strlen(function->signature->arguments);
  for (size_t i = 0; i < count; i++)
    generate_sample(function->signature, kind, first + i,
                    batch->arguments + i * stride);
  CHECK_DRIVER(cuMemcpyHtoDAsync, batch->device_arguments, batch->arguments,
               8 * stride * count, batch->stream);
  evaluate_batch(function, batch, batch->device_arguments, 0, count);
  for (size_t i = 0; i < count; i++)
    compare_outcome(function, &layout, batch->arguments + i * stride,
                    batch->outcomes + i * layout.bytes, comparison);
  comparison->sample_count += count;
}

void compare_float_range(const struct device_function *function,
                         struct batch *batch, uint32_t first, size_t count,
                         struct comparison *comparison) {
  struct math_return_layout layout =
      get_math_return_layout(function->signature);
  bool returns_float = strcmp(function->signature->results, "f") == 0;
  float (*host_function)(float) = (float (*)(float))function->host_address;
  volatile int *error_number = &errno;
  evaluate_batch(function, batch, 0, first, count);
  for (size_t i = 0; i < count; i++) {
    const uint32_t *returned = (uint32_t *)(batch->outcomes + i * layout.bytes);
    union {
      uint32_t pattern;
      float value;
    } number = {first + i};
    // A direct call is several times faster than call_host_function.
    if (returns_float) {
      *error_number = 0;
      number.value = host_function(number.value);
      if (number.pattern == returned[0] && *error_number == (int)returned[1])
        continue;
    }
    compare_outcome(function, &layout,
                    (uint64_t[POLYLIFT_MATH_MAX_ARGUMENTS]){first + i},
                    (const char *)returned, comparison);
  }
  comparison->sample_count += count;
}

// usage: math-throughput KERNELS_PTX
//
// Prints each translated function's time relative to libdevice's: for one call
// per array element, and for a loop of calls that memory does not limit.
#include "benchmarks.h"
#include "device_function.h"

#include "support/allocation.h"
#include "support/error.h"

#include <math.h>
#include <stdlib.h>

enum {
  ELEMENT_COUNT = 1 << 25,
  DISTINCT_COUNT = 1 << 16, // The arguments repeat with this period.
  LOOP_CALL_COUNT = 64,
  BLOCK_THREADS = 256,
  REPETITION_COUNT = 4,
};

struct benchmark {
  const char *name;
  bool is_float;
  int argument_count;
  double minimum;
  double maximum;
};

static const struct benchmark benchmarks[] = {
#define X(name, ...)                                                           \
  {#name, false, __VA_ARGS__}, {#name "f", true, __VA_ARGS__},
    MATH_BENCHMARKS(X)
#undef X
};

enum { BENCHMARK_COUNT = COUNT_OF(benchmarks) };

static uint64_t device_results, device_arguments[2], device_status;
static cu_event events[2];

static void upload_arguments(const struct benchmark *benchmark,
                             uint64_t array) {
  static union {
    double doubles[DISTINCT_COUNT];
    float floats[DISTINCT_COUNT];
  } values;
  for (size_t i = 0; i < DISTINCT_COUNT; i++) {
    double value = benchmark->minimum +
                   drand48() * (benchmark->maximum - benchmark->minimum);
    if (benchmark->is_float)
      values.floats[i] = (float)value;
    else
      values.doubles[i] = value;
  }
  size_t width = benchmark->is_float ? sizeof(float) : sizeof(double);
  CHECK_DRIVER(cuMemcpyHtoDAsync, array, &values, DISTINCT_COUNT * width,
               nullptr);
  for (size_t count = DISTINCT_COUNT; count < ELEMENT_COUNT; count *= 2)
    CHECK_DRIVER(cuMemcpyDtoDAsync, array + count * width, array, count * width,
                 nullptr);
  CHECK_DRIVER(cuStreamSynchronize, nullptr);
}

// Returns the least time for one call, in picoseconds.
static double measure_kernel(cu_module module, const char *variant,
                             const char *name, int call_count) {
  char *kernel_name = format_string("%s_%s", variant, name);
  cu_function kernel;
  CHECK_DRIVER(cuModuleGetFunction, &kernel, module, kernel_name);
  free(kernel_name);
  unsigned thread_count = call_count == 1 ? ELEMENT_COUNT : ELEMENT_COUNT / 8;
  void *parameters[] = {&device_results, &device_arguments[0],
                        &device_arguments[1], &device_status, &call_count};
  float least = INFINITY, milliseconds;
  for (size_t i = 0; i < REPETITION_COUNT; i++) {
    CHECK_DRIVER(cuEventRecord, events[0], nullptr);
    CHECK_DRIVER(cuLaunchKernel, kernel, thread_count / BLOCK_THREADS, 1, 1,
                 BLOCK_THREADS, 1, 1, 0, nullptr, parameters, nullptr);
    CHECK_DRIVER(cuEventRecord, events[1], nullptr);
    CHECK_DRIVER(cuEventSynchronize, events[1]);
    CHECK_DRIVER(cuEventElapsedTime, &milliseconds, events[0], events[1]);
    least = fminf(least, milliseconds);
  }
  return 1e9 * least / thread_count / call_count;
}

static cu_module load_kernels(const char *path) {
  FILE *file = fopen(path, "r");
  char *ptx = nullptr;
  size_t capacity = 0;
  if (!file || getdelim(&ptx, &capacity, '\0', file) < 0)
    exit_with_error("cannot read %s", path);
  fclose(file);
  const struct math_function *functions[BENCHMARK_COUNT];
  for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
    const char *name = benchmarks[i].name;
    functions[i] = translate_math_function(find_math_signature(name),
                                           find_host_function(name));
    if (!functions[i])
      exit_with_error("%s", last_error.message);
  }
  cu_module module = load_math_module(ptx, functions, BENCHMARK_COUNT);
  free(ptx);
  return module;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: math-throughput KERNELS_PTX\n", stderr);
    return 2;
  }
  use_device();
  cu_module module = load_kernels(argv[1]);
  CHECK_DRIVER(cuMemAlloc, &device_results, ELEMENT_COUNT * sizeof(double));
  CHECK_DRIVER(cuMemAlloc, &device_status, sizeof(int));
  for (size_t i = 0; i < 2; i++) {
    CHECK_DRIVER(cuMemAlloc, &device_arguments[i],
                 ELEMENT_COUNT * sizeof(double));
    CHECK_DRIVER(cuEventCreate, &events[i], 0);
  }

  puts("function\telementwise ps\tratio\tloop ps\tratio");
  double log_sums[2] = {};
  for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
    const char *name = benchmarks[i].name;
    for (int j = 0; j < benchmarks[i].argument_count; j++)
      upload_arguments(&benchmarks[i], device_arguments[j]);
    printf("%s", name);
    for (size_t is_loop = 0; is_loop < 2; is_loop++) {
      int call_count = is_loop ? LOOP_CALL_COUNT : 1;
      double time = measure_kernel(module, "translated", name, call_count);
      double ratio =
          time / measure_kernel(module, "libdevice", name, call_count);
      log_sums[is_loop] += log(ratio);
      printf("\t%.1f\t%.2f", time, ratio);
    }
    putchar('\n');
  }
  printf("geometric mean\t\t%.2f\t\t%.2f\n", exp(log_sums[0] / BENCHMARK_COUNT),
         exp(log_sums[1] / BENCHMARK_COUNT));
}

// Prints what the runtime's main paths cost on this machine's GPU. Not a test:
// run it with POLYLIFT_OFFLOAD=always.
#include "device/cuda/connection.h"
#include "execution/context.h"
#include "loop.h"
#include "polylift/runtime.h"
#include "support/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 5, SIDE = 4096 };

static void offload_or_exit(struct loop *loop) {
  if (!run_loop(loop))
    exit_with_error("a loop stayed on the CPU");
}

static void measure_transfers(const char *label, struct loop loop) {
  double upload = 1e9;
  double download = 1e9;
  for (int i = 0; i < REPEATS; i++) {
    double start = get_monotonic_seconds();
    offload_or_exit(&loop);
    polylift_wait_for_kernels();
    double cold = get_monotonic_seconds();
    offload_or_exit(&loop);
    polylift_wait_for_kernels();
    double warm = get_monotonic_seconds();
    polylift_flush();
    double end = get_monotonic_seconds();
    upload = MIN(upload, (cold - start) - (warm - cold));
    download = MIN(download, end - warm);
  }
  double bytes = 4.0 * loop.rows * loop.columns;
  printf("%-12s %8.0f KiB: up %8.0f us %5.1f GB/s, down %8.0f us %5.1f GB/s\n",
         label, bytes / KIB, 1e6 * upload, 1e-9 * bytes / upload,
         1e6 * download, 1e-9 * bytes / download);
}

static void print_time(const char *label, double seconds) {
  printf("%-44s %10.3f us\n", label, 1e6 * seconds);
}

static void measure_step(const char *label, int count,
                         void (*step)(struct loop *), struct loop loop) {
  offload_or_exit(&loop);
  step(&loop);
  polylift_wait_for_kernels();
  double start = get_monotonic_seconds();
  for (int i = 0; i < count; i++)
    step(&loop);
  polylift_wait_for_kernels();
  print_time(label, (get_monotonic_seconds() - start) / count);
  polylift_flush();
}

static void sum_from_zero(struct loop *loop) {
  loop->sum = 0;
  offload_or_exit(loop);
}

static void run_and_read(struct loop *loop) {
  offload_or_exit(loop);
  prepare_host_read(loop->out.base, sizeof(uint32_t));
}

static void run_and_write(struct loop *loop) {
  offload_or_exit(loop);
  prepare_host_write(loop->out.base, sizeof(uint32_t));
}

static void run_and_write_column(struct loop *loop) {
  offload_or_exit(loop);
  prepare_host_rows(loop->out.base, sizeof(uint32_t), SIDE * sizeof(uint32_t),
                    SIDE, 1);
}

static void read_elsewhere(struct loop *loop) {
  prepare_host_read(loop, sizeof *loop);
}

// Times an upload that follows a long queue of kernels on other data.
static void measure_overlap(struct loop busy, struct loop next) {
  enum { INVOCATION_COUNT = 100 };
  offload_or_exit(&busy);
  polylift_wait_for_kernels();
  double start = get_monotonic_seconds();
  for (int i = 0; i < INVOCATION_COUNT; i++)
    offload_or_exit(&busy);
  offload_or_exit(&next);
  print_time("an upload behind queued kernels",
             get_monotonic_seconds() - start);
  polylift_wait_for_kernels();
  print_time("those kernels", get_monotonic_seconds() - start);
  polylift_flush();
}

static const char idle_ptx[] = ".version 6.3\n.target sm_75\n.address_size 64\n"
                               ".visible .entry idle() { ret; }\n";

// Short bursts never fill the driver's queue, so the time is the caller's own.
static void measure_launches(void) {
  enum { BURSTS = 200, BURST = 100 };
  struct driver *driver = get_device_context()->driver;
  polylift_kernel *kernel = nullptr;
  cu_module module = nullptr;
  cu_function function = nullptr;
  if (polylift_getKernel(idle_ptx, "idle", &kernel) ||
      !driver_attach_thread(driver) ||
      !CALL_CUDA(cuModuleLoadData, &module, idle_ptx) ||
      !CALL_CUDA(cuModuleGetFunction, &function, module, "idle"))
    exit_with_error("%s", last_error.message);
  polylift_size one = {1, 1, 1};
  double best[] = {1e9, 1e9};
  for (int burst = 0; burst < 2 * BURSTS; burst++) {
    bool bare = burst % 2;
    double start = get_monotonic_seconds();
    for (int i = 0; i < BURST; i++)
      if (bare ? !CALL_CUDA(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0,
                            driver->streams[MAIN_STREAM], nullptr, nullptr)
               : polylift_launchKernel(kernel, one, one, 0, nullptr))
        exit_with_error("%s", last_error.message);
    double each = (get_monotonic_seconds() - start) / BURST;
    best[bare] = MIN(best[bare], each);
    polylift_synchronize();
  }
  print_time("polylift_launchKernel", best[0]);
  print_time("a bare cuLaunchKernel", best[1]);
  polylift_freeKernel(kernel);
}

// An upper bound on the bandwidth of a streaming loop.
static void measure_device_copy(size_t bytes) {
  void *to = nullptr;
  void *from = nullptr;
  if (polylift_allocate(&to, bytes) || polylift_allocate(&from, bytes))
    exit_with_error("%s", last_error.message);
  double best = 1e9;
  for (int i = 0; i < REPEATS; i++) {
    double start = get_monotonic_seconds();
    if (!driver_copy_on_device(get_device_context()->driver, (uintptr_t)to,
                               (uintptr_t)from, bytes) ||
        polylift_synchronize())
      exit_with_error("%s", last_error.message);
    double seconds = get_monotonic_seconds() - start;
    best = MIN(best, seconds);
  }
  printf("a copy on the device reads and writes %.0f GB/s\n",
         2e-9 * bytes / best);
  polylift_free(to);
  polylift_free(from);
}

int main(void) {
  size_t max_count = 128 * MIB;
  uint32_t *data = allocate_array(max_count, sizeof *data);
  memset(data, 1, max_count * sizeof *data);
  struct loop small = make_flat_loop(data, data, 256);
  double start = get_monotonic_seconds();
  offload_or_exit(&small);
  polylift_flush();
  printf("start-up, JIT and first invocation: %.0f ms\n",
         1e3 * (get_monotonic_seconds() - start));

  for (size_t count = KIB; count <= max_count;
       count *= count < MIB / 4 ? 16 : 8)
    measure_transfers("dense", make_flat_loop(data, data, count));
  struct loop loop = make_flat_loop(data, data, 32 * MIB);
  loop.kind = CONDITIONAL;
  measure_transfers("conditional", loop);
  struct view inner = {data, SIDE, 1};
  loop = (struct loop){.rows = SIDE,
                       .columns = SIDE - 2,
                       .in = inner,
                       .out = inner,
                       .addend = 2};
  measure_transfers("interior", loop);

  measure_step("an invocation on resident data", 20000, offload_or_exit, small);
  measure_step("an invocation, then a host read of one element", 5000,
               run_and_read, small);
  measure_step("an invocation, then a host write of one element", 5000,
               run_and_write, small);
  measure_step("a host read that misses", 10000000, read_elsewhere, small);
  small.kind = SUMS;
  measure_step("an invocation with a result that starts at zero", 5000,
               sum_from_zero, small);
  measure_step("an invocation with a result that does not", 5000,
               offload_or_exit, small);
  measure_step("an invocation over 4096 x 4094", 100, offload_or_exit, loop);
  measure_step("that, then a host write of one column", 100,
               run_and_write_column, loop);
  uint32_t *rest = data + (max_count / 2);
  measure_overlap(loop, make_flat_loop(rest, rest, max_count / 2));
  measure_launches();
  measure_device_copy(max_count * sizeof *data);
  free(data);
}

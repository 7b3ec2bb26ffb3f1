// usage: math-check all-floats|SAMPLE_COUNT [FUNCTION...]
//
// Compares the device's math functions with the host's, bit for bit and in
// errno. `all-floats` gives each function of one `float` all 2^32 arguments.
// Otherwise each function gets SAMPLE_COUNT arguments, edge values included.
#include "device_function.h"

#include "support/common.h"
#include "support/error.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_CAPACITY = 1 << 18, MAX_THREADS = 64 };

static struct {
  struct device_function function;
  bool is_exhaustive;
  uint64_t batch_count;
  atomic_uint_fast64_t next_batch;
} job;

struct worker {
  pthread_t thread;
  struct batch batch;
  struct comparison comparison;
};

static void *run_worker(void *argument) {
  struct worker *worker = argument;
  struct comparison comparison = {};
  use_device();
  for (uint64_t index; (index = job.next_batch++) < job.batch_count;)
    if (job.is_exhaustive)
      compare_float_range(&job.function, &worker->batch, index * BATCH_CAPACITY,
                          BATCH_CAPACITY, &comparison);
    else // One batch has every combination of edge values.
      compare_samples(&job.function, &worker->batch,
                      index == 0
                          ? SAMPLE_EDGE
                          : (enum sample_kind[]){SAMPLE_TYPICAL, SAMPLE_WIDE,
                                                 SAMPLE_ANY}[index % 3],
                      index * BATCH_CAPACITY, BATCH_CAPACITY, &comparison);
  worker->comparison = comparison;
  return nullptr;
}

static bool check_function(const char *name, struct worker *workers,
                           size_t worker_count) {
  const struct math_signature *signature = find_math_signature(name);
  if (!signature)
    exit_with_error("polylift/math.h has no function `%s`", name);
  if (job.is_exhaustive && strcmp(signature->arguments, "f") != 0)
    return true;
  double start = get_monotonic_seconds();
  if (!load_device_function(&job.function, signature, find_host_function(name),
                            true)) {
    printf("%s\n", last_error.message);
    return false;
  }
  job.next_batch = 0;
  for (size_t i = 0; i < worker_count; i++)
    pthread_create(&workers[i].thread, nullptr, run_worker, &workers[i]);
  struct comparison total = {};
  for (size_t i = 0; i < worker_count; i++) {
    pthread_join(workers[i].thread, nullptr);
    total.sample_count += workers[i].comparison.sample_count;
    total.mismatch_count += workers[i].comparison.mismatch_count;
    total.nan_mismatch_count += workers[i].comparison.nan_mismatch_count;
    total.bail_out_count += workers[i].comparison.bail_out_count;
  }
  printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%.1f\n", name,
         total.sample_count, total.mismatch_count, total.nan_mismatch_count,
         total.bail_out_count, get_monotonic_seconds() - start);
  fflush(stdout);
  return total.mismatch_count == 0;
}

int main(int argc, char **argv) {
  job.is_exhaustive = argc > 1 && strcmp(argv[1], "all-floats") == 0;
  uint64_t sample_count = job.is_exhaustive ? (uint64_t)1 << 32
                          : argc > 1        ? strtoull(argv[1], nullptr, 10)
                                            : 0;
  if (!sample_count) {
    fputs("usage: math-check all-floats|SAMPLE_COUNT [FUNCTION...]\n", stderr);
    return 2;
  }
  job.batch_count = (sample_count + BATCH_CAPACITY - 1) / BATCH_CAPACITY;
  use_device();
  static struct worker workers[MAX_THREADS];
  size_t worker_count = MIN(sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS);
  for (size_t i = 0; i < worker_count; i++)
    workers[i].batch = create_batch(BATCH_CAPACITY);

  puts("function\tsamples\tmismatches\tNaN mismatches\tbail-outs\tseconds");
  bool has_passed = true;
  const char *name;
  for (size_t i = 0; (name = argc > 2 ? argv[2 + i] : get_function_name(i));
       i++)
    has_passed &= check_function(name, workers, worker_count);
  return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Tests that every allocation path recovers from a shortage of device memory in
// the same order: unused memory is freed before resident data is evicted.
#include "check.h"
#include "loop.h"
#include "trace/statistics.h"

#include <stdlib.h>
#include <string.h>

// The simulated device has room for two arrays, and not for three.
#define ARRAY_BYTES (4 * MIB)
enum { ARRAY_LENGTH = ARRAY_BYTES / sizeof(uint32_t), ARRAY_COUNT = 4 };

static uint32_t *arrays[ARRAY_COUNT];

static void ignore_call(void *const *, void *, void *) {}

// Updates the first and the last element, but maps the whole array.
static void update_on_device(uint32_t *array) {
  struct view ends = {array, ARRAY_LENGTH - 1, 1};
  struct loop loop = {
      .rows = 2, .columns = 1, .in = ends, .out = ends, .addend = 1};
  polylift_buffer buffer = {array, ARRAY_BYTES, POLYLIFT_READS};
  CHECK(!polylift_call_on_device(ignore_call, nullptr, &buffer, 1));
  CHECK(run_loop(&loop));
}

// Leaves arrays[0] dirty, and the memory of arrays[1] mapped but unused.
static void fill_device(void) {
  setenv("POLYLIFT_SIM_MEMORY", "10000000", 1);
  for (size_t i = 0; i < ARRAY_COUNT; i++) {
    arrays[i] = aligned_alloc(ARRAY_BYTES, ARRAY_BYTES);
    CHECK(arrays[i]);
    memset(arrays[i], 0, ARRAY_BYTES);
  }
  update_on_device(arrays[0]);
  update_on_device(arrays[1]);
  polylift_invalidate_range(arrays[1], ARRAY_BYTES);
}

static bool was_evicted(void) {
  bool has_written_back = statistics.totals.bytes_to_host != 0;
  CHECK(arrays[0][0] == has_written_back);
  return has_written_back;
}

TEST(always, allocate_trims_before_evicting, NEEDS_SIMULATOR,
     NEEDS_STATISTICS) {
  fill_device();
  void *first = nullptr;
  void *second = nullptr;
  CHECK(!polylift_allocate(&first, ARRAY_BYTES) && !was_evicted());
  CHECK(!polylift_allocate(&second, ARRAY_BYTES) && was_evicted());
}

TEST(always, call_on_device_trims_before_evicting, NEEDS_SIMULATOR,
     NEEDS_STATISTICS) {
  fill_device();
  update_on_device(arrays[2]);
  CHECK(!was_evicted());
  update_on_device(arrays[3]);
  CHECK(was_evicted());
}

TEST(always, invocation_trims_before_evicting, NEEDS_SIMULATOR,
     NEEDS_STATISTICS) {
  fill_device();
  struct loop first = make_flat_loop(arrays[2], arrays[2], ARRAY_LENGTH);
  struct loop second = make_flat_loop(arrays[3], arrays[3], ARRAY_LENGTH);
  CHECK(run_loop(&first) && !was_evicted());
  CHECK(run_loop(&second) && was_evicted());
}

TEST(always, scratch_trims_and_never_evicts, NEEDS_SIMULATOR,
     NEEDS_STATISTICS) {
  static struct polylift_region region = {.images = &empty_image,
                                          .image_count = 1};
  fill_device();
  struct polylift_invocation invocation = {};
  CHECK(polylift_begin_invocation(&region, &invocation));
  CHECK(polylift_allocate_scratch(&invocation, ARRAY_BYTES));
  CHECK(!polylift_allocate_scratch(&invocation, ARRAY_BYTES) && !was_evicted());
  CHECK(polylift_end_invocation(&invocation) == POLYLIFT_NOT_RUN);
  CHECK(was_rejected(REASON_OutOfDeviceMemory, "too little device memory"));
}

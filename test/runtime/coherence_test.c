// Tests the values in host memory, and the number of bytes transferred.
#include "check.h"
#include "loop.h"
#include "support/allocation.h"
#include "trace/statistics.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORDS = 40000, SIDE = 64, PAGE_WORDS = PAGE_BYTES / sizeof(uint32_t) };

static uint64_t get_transferred_bytes(void) {
  return statistics.totals.bytes_to_device + statistics.totals.bytes_to_host;
}

static struct view make_random_view(uint32_t *base, const struct loop *loop) {
  struct view view = {base, 0,
                      1 + (get_random_below(3) ? 0 : get_random_below(3))};
  // Some rows lie farther apart than any gap that is copied.
  int64_t gap =
      loop->rows == 2 ? get_random_below(20000) : get_random_below(2) * 37;
  view.row = (loop->columns * view.column) + gap;
  view.base += get_random_below(WORDS - ((loop->rows - 1) * view.row) - 200) &
               (get_random_below(2) ? ~0U : ~1023U);
  if (get_random_below(8) == 0) {
    view.base += (loop->rows - 1) * view.row;
    view.row = -view.row;
  }
  return view;
}

static bool run_random_loop(uint32_t *actual, uint32_t *expected) {
  struct loop loop = {.kind = get_random_below(BY_ROWS),
                      .rows = 1 + get_random_below(8),
                      .columns = 1 + get_random_below(60),
                      .addend = get_random_below(100),
                      .sum = get_random_below(2)};
  loop.in = make_random_view(actual, &loop);
  loop.out = get_random_below(4) ? make_random_view(actual, &loop) : loop.in;
  struct loop baseline = loop;
  baseline.in.base = expected + (loop.in.base - actual);
  baseline.out.base = expected + (loop.out.base - actual);
  baseline.kind &= ~SETS_ERRNO;
  run_baseline_loop(&baseline);
  bool on_device = run_loop(&loop);
  CHECK(loop.sum == baseline.sum);
  return on_device;
}

static void run_random_host_access(uint32_t *actual, uint32_t *expected) {
  size_t width = 1 + get_random_below(get_random_below(8) ? 4 : 2000);
  size_t stride = width + 1 + get_random_below(200);
  size_t rows = 1 + get_random_below(6);
  size_t first = get_random_below(WORDS - (rows * stride));
  enum { READ, WRITE, INVALIDATE } access = get_random_below(3);
  if (access != INVALIDATE)
    prepare_host_rows(actual + first, width * sizeof *actual,
                      stride * sizeof *actual, rows, access == WRITE);
  for (size_t offset = first; offset < first + (rows * stride);
       offset += stride) {
    if (access == INVALIDATE)
      polylift_invalidate_range(actual + offset, width * sizeof *actual);
    else
      CHECK(memcmp(actual + offset, expected + offset,
                   width * sizeof *actual) == 0);
    for (size_t i = offset; access != READ && i < offset + width; i++)
      actual[i] = expected[i] =
          get_random_below(200) ? get_random_below(1000) : BAD_VALUE;
  }
}

static void run_random_block_operation(uint32_t *actual, uint32_t *expected) {
  size_t bytes = (1 + get_random_below(100)) * sizeof *actual;
  size_t to = get_random_below(WORDS / 2 - 100) & ~1023U;
  size_t from =
      (WORDS / 2) + (get_random_below(WORDS / 2 - 100) & ~1023U) + 480;
  if (try_device_copy(actual + to, actual + from, bytes))
    memcpy(expected + to, expected + from, bytes);
  else if (try_device_fill(actual + to, 7, bytes))
    memset(expected + to, 7, bytes);
}

static void *run_random_program(void *seed) {
  seed_random((uintptr_t)seed);
  uint32_t *actual = create_random_array(WORDS);
  uint32_t *expected = clone_array(actual, WORDS);
  unsigned offloaded = 0;
  int steps = seed ? 100 : 12000;
  for (int step = 0; step < steps; step++) {
    if (get_random_below(2))
      offloaded += run_random_loop(actual, expected);
    else if (get_random_below(8) == 0)
      run_random_block_operation(actual, expected);
    else if (get_random_below(1000))
      run_random_host_access(actual, expected);
    else
      CHECK(flush_and_compare(actual, expected, WORDS));
  }
  CHECK(flush_and_compare(actual, expected, WORDS));
  CHECK(offloaded > (unsigned)steps / 4);
  return nullptr;
}

TEST(always, random_programs_match_reference) { run_random_program(nullptr); }

static void run_threads(size_t count, void *(*body)(void *)) {
  pthread_t threads[16];
  for (size_t i = 0; i < count; i++)
    CHECK(pthread_create(&threads[i], nullptr, body, to_pointer(i + 1)) == 0);
  for (size_t i = 0; i < count; i++)
    CHECK(pthread_join(threads[i], nullptr) == 0);
}

TEST(always, sixteen_threads_offload_at_once, THREAD_SANITIZER) {
  run_threads(16, run_random_program);
}

// Each thread's loops do a dry run, start the driver and are offloaded.
static void *repeat_long_loop(void *seed) {
  seed_random((uintptr_t)seed);
  uint32_t *actual = create_random_array(SIDE);
  uint32_t *expected = clone_array(actual, SIDE);
  struct loop loop = make_flat_loop(actual, actual, SIDE);
  struct loop baseline = make_flat_loop(expected, expected, SIDE);
  loop.kind = baseline.kind = (uintptr_t)seed % BY_ROWS;
  loop.work = 1e8;
  for (int step = 0; step < 100; step++) {
    run_loop(&loop);
    run_baseline_loop(&baseline);
  }
  CHECK(flush_and_compare(actual, expected, SIDE) && loop.sum == baseline.sum);
  return nullptr;
}

TEST(auto, sixteen_threads_decide_at_once, NEEDS_STATISTICS, THREAD_SANITIZER) {
  run_threads(16, repeat_long_loop);
  CHECK(statistics.totals.launches > 0);
}

static uint32_t *interleaved;

// The stores between the loops have no hooks, and write the gaps of the other
// thread's copy.
static void *update_own_elements(void *number) {
  uint32_t *own = interleaved + (uintptr_t)number - 1;
  for (int round = 0; round < 50; round++) {
    struct loop loop = make_flat_loop(own, own, SIDE);
    loop.kind = round % 2 ? CONDITIONAL : 0;
    loop.in.column = loop.out.column = 2;
    loop.addend = 0;
    for (int j = 0; j < SIDE; j++)
      own[2 * j] = (2 * round) + 1;
    CHECK(run_loop(&loop));
    sched_yield();
    polylift_flush();
    for (int j = 0; j < SIDE; j++)
      CHECK(own[2 * j] == 3U * ((2 * round) + 1));
  }
  return nullptr;
}

TEST(always, threads_share_an_array_element_by_element, THREAD_SANITIZER) {
  interleaved = create_random_array(2 * SIDE);
  run_threads(2, update_own_elements);
}

static struct loop make_block_loop(uint32_t *out, uint32_t *in, int64_t rows,
                                   int64_t columns) {
  return (struct loop){.rows = rows,
                       .columns = columns,
                       .in = {in, SIDE, 1},
                       .out = {out, SIDE, 1}};
}

TEST(always, time_loop_with_halos_transfers_nothing, NEEDS_STATISTICS) {
  uint32_t *grids[] = {create_random_array(SIDE * SIDE),
                       create_random_array(SIDE * SIDE)};
  uint64_t steady_state = 0;
  for (int step = 0; step < 200; step++) {
    uint32_t *old = grids[step % 2];
    uint32_t *new = grids[1 - (step % 2)];
    struct loop loops[] = {
        make_block_loop(new + SIDE + 1, old + SIDE + 1, SIDE - 2, SIDE - 2),
        make_block_loop(new, new + SIDE - 2, SIDE, 1),
        make_block_loop(new + SIDE - 1, new + 1, SIDE, 1),
        make_block_loop(new, new + SIDE, 1, SIDE)};
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
      CHECK(run_loop(&loops[i]));
    if (step == 1)
      steady_state = get_transferred_bytes();
  }
  CHECK(get_transferred_bytes() == steady_state &&
        statistics.totals.bytes_to_host == 0);
}

TEST(always, write_back_covers_only_accessed_bytes, NEEDS_STATISTICS) {
  uint32_t *data = create_random_array(SIDE * SIDE);
  struct loop loop = make_flat_loop(data, data, SIDE * SIDE);
  CHECK(run_loop(&loop));
  uint64_t before = get_transferred_bytes();
  prepare_host_read(data + 5, 4);
  prepare_host_read(data + 5, 4);
  prepare_host_write(data + 9, 8);
  prepare_host_rows(data + 20, 4, SIDE * sizeof *data, SIDE, 1);
  CHECK(get_transferred_bytes() == before + 12 + (4 * SIDE));
  CHECK(run_loop(&loop));
  CHECK(get_transferred_bytes() == before + 20 + (8 * SIDE));
  before = get_transferred_bytes();
  polylift_invalidate_range(data, SIDE * SIDE * sizeof *data);
  polylift_flush();
  CHECK(get_transferred_bytes() == before && !is_data_resident());
}

TEST(always, block_operations_run_on_resident_data, NEEDS_STATISTICS) {
  uint32_t data[3 * SIDE] = {};
  size_t bytes = SIDE * sizeof *data;
  struct loop loop = make_flat_loop(data, data, SIDE);
  CHECK(run_loop(&loop));
  CHECK(!try_device_fill(data + (2 * SIDE), 0, bytes));
  CHECK(try_device_copy(data + SIDE, data, bytes));
  CHECK(try_device_fill(data, 0xff, bytes));
  CHECK(get_transferred_bytes() == bytes);
  polylift_flush();
  CHECK(data[SIDE - 1] == UINT32_MAX && data[SIDE] == 1 && !data[2 * SIDE]);
}

TEST(always, elementwise_scan_needs_few_transfers, NEEDS_STATISTICS) {
  uint32_t *data = create_random_array(WORDS);
  uint32_t *old = clone_array(data, WORDS);
  struct loop loop = make_flat_loop(data, data, WORDS);
  CHECK(run_loop(&loop));
  for (size_t i = 0; i < WORDS; i++) {
    prepare_host_read(data + i, sizeof *data);
    CHECK(data[i] == (old[i] * 3) + 1);
  }
  CHECK(statistics.write_backs->count < 50);
}

TEST(always, write_only_array_is_not_uploaded, NEEDS_STATISTICS,
     THREAD_SANITIZER) {
  enum { LARGE = 700001 }; // Several chunks, for several threads.
  uint32_t *in = create_random_array(LARGE);
  uint32_t *out = create_random_array(LARGE);
  struct loop loop = make_flat_loop(out, in, LARGE);
  CHECK(run_loop(&loop));
  loop.out.base = in;
  run_baseline_loop(&loop);
  CHECK(flush_and_compare(in, out, LARGE));
  CHECK(statistics.totals.bytes_to_device == LARGE * sizeof *in);
  CHECK(statistics.totals.bytes_to_host == LARGE * sizeof *in);
}

// The first loop's kernel is still queued when the second's input is uploaded.
static bool run_two_large_loops(bool share_input) {
  enum { LARGE = 300000 };
  uint32_t *in = create_random_array(LARGE);
  uint32_t *next = share_input ? in : create_random_array(LARGE);
  uint32_t *expected = clone_array(in, LARGE);
  struct loop first = make_flat_loop(create_random_array(LARGE), in, LARGE);
  struct loop second = make_flat_loop(next, next, LARGE);
  struct loop baseline = make_flat_loop(expected, expected, LARGE);
  run_baseline_loop(&baseline);
  CHECK(run_loop(&first));
  prepare_host_write(next, LARGE * sizeof *next);
  memset(next, 0, LARGE * sizeof *next);
  bool on_device = run_loop(&second);
  CHECK(flush_and_compare(first.out.base, expected, LARGE) &&
        next[LARGE - 1] == 1);
  return on_device;
}

TEST(always, uploads_overlap_only_independent_kernels, THREAD_SANITIZER) {
  CHECK(run_two_large_loops(true) && run_two_large_loops(false));
}

TEST(always, failed_overlapped_upload_loses_no_data, NEEDS_SIMULATOR,
     NEEDS_STATISTICS, THREAD_SANITIZER) {
  setenv("POLYLIFT_SIM_FAIL", "cuStreamSynchronize:1", 1);
  CHECK(!run_two_large_loops(false) &&
        was_rejected(REASON_DeviceFailure, "cuStreamSynchronize"));
}

TEST(always, memory_usage_is_bounded, RUN_SERIAL) {
  uint32_t *grid = create_random_array(SIDE * SIDE);
  uint32_t *table[] = {grid, grid + SIDE};
  uint32_t *heap = create_random_array(7 * SIDE);
  struct memory_usage steady_state = {};
  for (unsigned step = 0; step < 6000; step++) {
    uint32_t *scratch = heap + (step % 7 * SIDE);
    struct loop loop = make_block_loop(scratch, grid + (2 * SIDE), 1, SIDE);
    loop.kind = step % BY_ROWS;
    CHECK(run_loop(&loop));
    loop = make_block_loop(nullptr, scratch, 2, 1 + (step % 32));
    loop.in.row = SIDE / 2;
    loop.kind = BY_ROWS;
    loop.table = table;
    CHECK(run_loop(&loop));
    prepare_host_write(grid + (step % (SIDE * SIDE)), sizeof *grid);
    polylift_invalidate_range(scratch, SIDE * sizeof *scratch);
    if (step == 2000)
      steady_state = get_memory_usage();
  }
  // Freed blocks that malloc caches count as used.
  CHECK(has_not_grown(steady_state, 4 * KIB));
}

static uint32_t *map_pages(size_t count) {
  uint32_t *pages = mmap(nullptr, count * PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  for (size_t i = 0; i < count * PAGE_WORDS; i++)
    pages[i] = 1;
  return pages;
}

TEST(always, untouched_pages_are_not_read, NEEDS_STATISTICS) {
  size_t bytes = 32 * MIB;
  FILE *file = tmpfile();
  uint32_t five = 5;
  CHECK(file && ftruncate(fileno(file), bytes) == 0);
  CHECK(pwrite(fileno(file), &five, sizeof five, 3 * MIB) == sizeof five);
  for (int backed = 0; backed < 2; backed++) {
    uint32_t *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | (backed ? 0 : MAP_ANONYMOUS),
                          backed ? fileno(file) : -1, 0);
    CHECK(data != MAP_FAILED);
    if (!backed)
      data[3 * MIB / sizeof *data] = five;
    struct loop loop = make_block_loop(data, data, 1024, 1);
    loop.in.row = loop.out.row = bytes / 1024 / sizeof *data;
    CHECK(run_loop(&loop));
    polylift_flush();
    for (size_t i = 0; i < 1024; i++)
      CHECK(data[i * loop.out.row] == (i == 96 ? 15 : 0));
    CHECK(backed || statistics.totals.bytes_to_device < 3 * MIB);
  }
  fclose(file);
}

TEST(always, rows_may_span_device_allocations) {
  enum { ROWS = 24, STRIDE = MIB / 16 };
  uint32_t *data = allocate_array((size_t)ROWS * STRIDE, sizeof *data);
  for (size_t i = 0; i < ROWS; i++) {
    struct loop loop =
        make_flat_loop(data + (i * STRIDE), data + (i * STRIDE), 2);
    CHECK(run_loop(&loop));
  }
  polylift_flush();
  for (size_t i = 0; i < ROWS; i++)
    CHECK(data[(i * STRIDE) + 1] == 1);
  free(data);
}

TEST(always, gaps_may_be_protected) {
  uint32_t *pages = map_pages(5);
  CHECK(mprotect(pages + PAGE_WORDS, PAGE_BYTES, PROT_NONE) == 0);
  CHECK(mprotect(pages + (3 * PAGE_WORDS), PAGE_BYTES, PROT_READ) == 0);
  struct loop loop = make_block_loop(pages, pages, 3, PAGE_WORDS);
  loop.in.row = loop.out.row = 2 * PAGE_WORDS;
  CHECK(run_loop(&loop));
  polylift_flush();
  CHECK(pages[2 * PAGE_WORDS] == 3 && pages[(5 * PAGE_WORDS) - 1] == 3);
  CHECK(*(const uint32_t *)polylift_probe_address(pages, 4) == 3);
  CHECK(*(const uint64_t *)polylift_probe_address(pages + PAGE_WORDS - 1, 8) ==
        0);
}

TEST(always, stores_that_never_run_need_no_writable_page) {
  uint32_t *pages = map_pages(3);
  memset(pages + PAGE_WORDS, 2, PAGE_BYTES);
  CHECK(mprotect(pages + PAGE_WORDS, PAGE_BYTES, PROT_READ) == 0);
  CHECK(mprotect(pages + (2 * PAGE_WORDS), PAGE_BYTES, PROT_NONE) == 0);
  struct loop loop = make_flat_loop(pages, pages, PAGE_WORDS);
  loop.kind = CONDITIONAL;
  loop.rows = 2;
  loop.may_access_rows = 1;
  CHECK(run_loop(&loop));
  polylift_flush();
  CHECK(pages[PAGE_WORDS - 1] == 4);
}

TEST(always, bail_out_restores_dirty_data, NEEDS_STATISTICS) {
  uint32_t data[] = {1, 2, (BAD_VALUE - 1) * 0xaaaaaaabU, 4};
  struct loop loop = make_flat_loop(data, data, 4);
  loop.kind = BAILS_OUT;
  CHECK(run_loop(&loop));
  CHECK(!run_loop(&loop) && was_rejected(REASON_BailOut, "only the CPU"));
  uint32_t expected[] = {13, 22, (BAD_VALUE * 3) + 1, 40};
  CHECK(flush_and_compare(data, expected, 4));
}

TEST(always, errno_is_written_back_on_access) {
  uint32_t in[] = {1, 2};
  uint32_t out[2];
  struct loop loop = make_flat_loop(out, in, 2);
  loop.kind = SETS_ERRNO;
  errno = EINTR;
  CHECK(run_loop(&loop));
  polylift_flush();
  CHECK(errno == EINTR);
  in[1] = BAD_VALUE;
  CHECK(run_loop(&loop) && errno == EINTR);
  prepare_host_write(&errno, sizeof errno);
  CHECK(errno == EDOM);
  errno = 0;
  polylift_flush();
  CHECK(errno == 0 && run_loop(&loop));
  polylift_flush();
  CHECK(errno == EDOM);
}

TEST(always, inspection_is_cached_until_table_changes, NEEDS_STATISTICS,
     THREAD_SANITIZER) {
  enum { ROWS = 3000, COLUMNS = 5 };
  static uint32_t *table[ROWS];
  for (size_t i = 0; i < ROWS; i++)
    table[i] = create_random_array(COLUMNS);
  uint32_t *in = create_random_array(ROWS * COLUMNS);
  struct loop loop = {.kind = BY_ROWS,
                      .rows = ROWS,
                      .columns = COLUMNS,
                      .in = {in, COLUMNS, 1},
                      .out.column = 1,
                      .table = table,
                      .work = 1e8}; // Enough to share between threads.
  CHECK(run_loop(&loop) && run_loop(&loop) && inspection_count == 1);
  prepare_host_read(table, sizeof table);
  prepare_host_write(in, 4);
  CHECK(run_loop(&loop) && inspection_count == 1);

  prepare_host_write(&table[7], sizeof *table);
  table[7] = table[8] + 1;
  loop.columns--;
  CHECK(!run_loop(&loop) &&
        was_rejected(REASON_RowOverlap, "two rows of 'out' overlap"));
  table[7] = in;
  CHECK(!run_loop(&loop) &&
        was_rejected(REASON_ArrayOverlap, "'out', which overlaps 'in'"));
  table[7] = create_random_array(COLUMNS);
  polylift_invalidate_range(table[7], COLUMNS * sizeof *in);
  loop.columns++;
  CHECK(run_loop(&loop) && inspection_count == 4);
  polylift_flush();
  for (size_t i = 0; i < ROWS * COLUMNS; i++)
    CHECK(table[i / COLUMNS][i % COLUMNS] == in[i] * 3);
}

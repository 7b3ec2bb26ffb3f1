#include "loop.h"

#include <errno.h>
#include <pthread.h>

enum { IN, OUT, TABLE };
enum { ELEMENT = sizeof(uint32_t), THREADS = 256, MAX_BLOCKS = 2048 };

static const char empty_ptx[] =
    ".version 6.3\n.target sm_75\n.address_size 64\n";
const struct polylift_image empty_image = {empty_ptx, sizeof empty_ptx - 1,
                                           POLYLIFT_IMAGE_PTX, 75};

static const char loop_ptx[] = {
#embed "loop.ptx"
    , 0};
static const struct polylift_image loop_image = {loop_ptx, sizeof loop_ptx - 1,
                                                 POLYLIFT_IMAGE_PTX, 75};

_Atomic unsigned inspection_count;

struct arguments {
  uint64_t in, in_row, in_column, out, out_row, out_column;
  uint64_t rows, columns, scalar_slots, status, windows, table;
  uint32_t kind, addend;
};

static struct variant {
  struct polylift_region region;
  struct polylift_access accesses[3];
} variants[LOOP_KIND_COUNT];

static uint32_t *get_output_row(const struct loop *loop, int64_t i) {
  return loop->table ? loop->table[i] : loop->out.base + (i * loop->out.row);
}

static int inspect_rows(const uint64_t *arguments,
                        struct polylift_inspection *inspection, uint64_t slice,
                        uint64_t slice_count) {
  uint32_t **table = (uint32_t **)arguments[0];
  inspection_count += slice == 0;
  for (uint64_t i = slice; i < arguments[1]; i += slice_count)
    for (uint64_t j = 0; j < arguments[2]; j++)
      polylift_record_range(inspection, OUT, &table[i], (char *)&table[i][j],
                            (char *)&table[i][j + 1]);
  return 1;
}

static void describe_variant(struct variant *variant, unsigned kind) {
  static const char *const kernels[] = {"loop"};
  static const uint32_t result_types[] = {POLYLIFT_BITS};
  static const struct polylift_array arrays[] = {
      {"in", 0, 2, 0}, {"out", 1 << IN, 2, 1}, {"table", 0, 1, 0}};
  uint32_t type = kind & REAL ? POLYLIFT_FLOAT : POLYLIFT_BITS;
  bool by_rows = kind & BY_ROWS;
  variant->accesses[IN] =
      (struct polylift_access){IN, POLYLIFT_READ, 0, type, ELEMENT};
  variant->accesses[OUT] = (struct polylift_access){
      OUT, kind & CONDITIONAL ? POLYLIFT_MAY_WRITE : POLYLIFT_WRITE,
      by_rows ? POLYLIFT_INSPECTED : 0, type, ELEMENT};
  variant->accesses[TABLE] =
      (struct polylift_access){TABLE, POLYLIFT_READ, POLYLIFT_INDEX_SOURCE,
                               POLYLIFT_BITS, sizeof(void *)};
  if (kind & CONDITIONAL)
    variant->accesses[IN].flags = POLYLIFT_MAY_ACCESS;
  variant->region = (struct polylift_region){
      .file = "a \"quoted\" \xc3\xa9\xff.c",
      .function = "run_loop",
      .line = 1000 + kind,
      .images = &loop_image,
      .image_count = 1,
      .kernel_names = kernels,
      .kernel_count = 1,
      .arrays = arrays,
      .array_count = 2 + by_rows,
      .accesses = variant->accesses,
      .access_count = 2 + by_rows,
      .result_types = result_types,
      .scalar_slot_count = kind & SUMS ? 1 : 0,
      .result_count = kind & SUMS ? 1 : 0,
      .inspect = by_rows ? inspect_rows : nullptr,
      .inspector_argument_count = by_rows ? 3 : 0,
      .flags = (kind & BAILS_OUT ? POLYLIFT_MAY_BAIL_OUT : 0) |
               (kind & SETS_ERRNO ? POLYLIFT_SETS_ERRNO : 0) |
               (kind & REAL ? POLYLIFT_USES_FLOAT : 0) |
               (kind & INEXACT ? POLYLIFT_INEXACT : 0) |
               (kind & THREADED ? POLYLIFT_THREADED : 0)};
}

static void describe_variants(void) {
  for (unsigned kind = 0; kind < LOOP_KIND_COUNT; kind++)
    describe_variant(&variants[kind], kind);
}

struct loop make_flat_loop(uint32_t *out, uint32_t *in, int64_t count) {
  return (struct loop){.rows = 1,
                       .columns = count,
                       .in = {in, count, 1},
                       .out = {out, count, 1},
                       .addend = 1};
}

void run_baseline_loop(struct loop *loop) {
  for (int64_t i = 0; i < loop->rows; i++) {
    for (int64_t j = 0; j < loop->columns; j++) {
      uint32_t value =
          loop->in.base[(i * loop->in.row) + (j * loop->in.column)];
      if (loop->kind & SUMS)
        loop->sum += value;
      if ((loop->kind & SETS_ERRNO) && value == BAD_VALUE)
        errno = EDOM;
      if (!(loop->kind & CONDITIONAL) || value % 2)
        get_output_row(loop, i)[j * loop->out.column] =
            (value * 3) + loop->addend;
    }
  }
}

// What the residency pass would put before the CPU's loop.
static void run_hooks(const struct loop *loop) {
  size_t last = loop->columns - 1;
  if (loop->kind & SETS_ERRNO)
    prepare_host_write(&errno, sizeof errno);
  if (loop->table)
    prepare_host_read(loop->table, loop->rows * sizeof *loop->table);
  for (int64_t i = 0; i < loop->rows && loop->columns > 0; i++) {
    prepare_host_read(loop->in.base + (i * loop->in.row),
                      ((last * loop->in.column) + 1) * ELEMENT);
    prepare_host_write(get_output_row(loop, i),
                       ((last * loop->out.column) + 1) * ELEMENT);
  }
}

static struct polylift_layout make_layout(struct view view) {
  return (struct polylift_layout){
      .base = (char *)view.base,
      .stride = {view.row * ELEMENT, view.column * ELEMENT}};
}

static int try_offload(struct polylift_region *region, struct loop *loop,
                       double work) {
  struct polylift_layout layouts[] = {
      make_layout(loop->in),
      make_layout(loop->out),
      {.base = (char *)loop->table, .stride = {sizeof *loop->table}}};
  struct polylift_box all = {{}, {loop->rows - 1, loop->columns - 1}, {1, 1}};
  struct polylift_box boxes[] = {all, all, all};
  boxes[IN].last[0] += loop->may_access_rows;
  uint64_t count = loop->rows * loop->columns;
  uint64_t inspected[] = {(uintptr_t)loop->table, loop->rows, loop->columns};
  uint64_t slot = loop->sum;
  struct polylift_invocation invocation = {
      .cost = {work, 10, 2.0 * ELEMENT * count, 1},
      .layouts = layouts,
      .boxes = boxes,
      .scalar_slots = &slot,
      .inspector_arguments = inspected};
  if (!polylift_begin_invocation(region, &invocation))
    return POLYLIFT_NOT_RUN;
  struct arguments arguments = {layouts[IN].device_base,
                                layouts[IN].stride[0],
                                layouts[IN].stride[1],
                                layouts[OUT].device_base,
                                layouts[OUT].stride[0],
                                layouts[OUT].stride[1],
                                loop->rows,
                                loop->columns,
                                invocation.device_scalar_slots,
                                invocation.device_status,
                                invocation.device_windows,
                                layouts[TABLE].device_base,
                                loop->kind,
                                loop->addend + loop->device_error};
  uint64_t blocks = (count + THREADS - 1) / THREADS;
  polylift_launch_grid(&invocation, 0,
                       blocks < MAX_BLOCKS ? blocks : MAX_BLOCKS, THREADS, 0, 0,
                       &arguments);
  int outcome = polylift_end_invocation(&invocation);
  if (outcome == POLYLIFT_DONE)
    loop->sum = slot;
  return outcome;
}

bool run_loop(struct loop *loop) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, describe_variants);
  struct polylift_region *region = &variants[loop->kind].region;
  double work = loop->work ? loop->work : 4.0 * loop->rows * loop->columns;
  int32_t threshold =
      __atomic_load_n(polylift_min_work_threshold, __ATOMIC_RELAXED);
  int outcome =
      work >= threshold ? try_offload(region, loop, work) : POLYLIFT_NOT_RUN;
  if (outcome == POLYLIFT_DONE)
    return true;
  run_hooks(loop);
  run_baseline_loop(loop);
  if (outcome == POLYLIFT_MONITORED)
    polylift_end_cpu_loop(region, &loop->sum);
  if (outcome == POLYLIFT_THREADED_DRY_RUN)
    polylift_end_dry_run();
  return false;
}

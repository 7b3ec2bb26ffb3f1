// Tests interval sets, strided ranges and the footprint checks against bitmaps.
#include "check.h"
#include "footprint/footprint.h"
#include "support/error.h"

#include <string.h>

enum { SPACE = 256, BYTES = 8192, TRIALS = 20000 };

static struct interval get_random_interval(void) {
  uint64_t begin = get_random_below(SPACE);
  uint64_t end = begin + get_random_below(40);
  return (struct interval){begin, MIN(end, SPACE)};
}

static void fill_bitmap(char *map, struct interval range, char value) {
  memset(map + range.begin, value, interval_get_size(range));
}

static void check_queries(const struct intervals *set, const char *map) {
  struct interval range = get_random_interval();
  char seen[SPACE] = {};
  FOR_EACH_INSIDE (piece, set, range)
    fill_bitmap(seen, piece, 2);
  FOR_EACH_OUTSIDE (piece, set, range)
    fill_bitmap(seen, piece, 1);
  uint64_t inside = 0;
  for (uint64_t i = 0; i < SPACE; i++) {
    bool is_queried = i >= range.begin && i < range.end;
    CHECK(seen[i] == (is_queried ? 1 + map[i] : 0));
    inside += is_queried && map[i];
  }
  CHECK(intervals_overlap(set, range) == (inside > 0));
  CHECK(intervals_contain(set, range) == (inside == interval_get_size(range)));
  struct interval gap = {0, SPACE};
  if (range.begin < range.end)
    CHECK(intervals_narrow_gap(set, range, &gap)
              ? gap.begin <= range.begin && !intervals_overlap(set, gap)
              : inside > 0);
}

TEST(never, intervals_match_a_bitmap) {
  struct intervals set = {};
  struct intervals other = {};
  char map[SPACE] = {};
  for (int trial = 0; trial < TRIALS; trial++) {
    bool adds = get_random_below(2);
    intervals_clear(&other);
    for (int count = 1 + get_random_below(3); count > 0; count--) {
      struct interval range = get_random_interval();
      intervals_add(&other, range);
      fill_bitmap(map, range, adds);
    }
    (adds ? intervals_add_all : intervals_remove_all)(&set, &other);
    for (size_t i = 1; i < set.count; i++)
      CHECK(set.items[i - 1].end < set.items[i].begin);
    check_queries(&set, map);
  }
  intervals_free(&set);
  intervals_free(&other);
}

static char memory[BYTES];

// A box of rank 3 in the middle of `memory`.
struct sample {
  struct polylift_layout layout;
  struct polylift_box box;
  uint32_t width;
  struct strided_range range;
  unsigned char counts[BYTES]; // How many points of the box cover each byte.
};

static void randomise_strides(struct polylift_layout *layout) {
  layout->stride[0] = (int64_t)get_random_below(400) - 200;
  layout->stride[1] = (int64_t)get_random_below(80) - 40;
  layout->stride[2] = 1 + get_random_below(8);
}

static void randomise_box(struct sample *sample) {
  struct polylift_box *box = &sample->box;
  const int64_t *stride = sample->layout.stride;
  sample->layout.base = memory + (BYTES / 2) + get_random_below(16);
  sample->width = 1 + get_random_below(stride[2]);
  for (int d = 0; d < 3; d++) {
    box->first[d] = (int64_t)get_random_below(5) - 2;
    box->step[d] = 1 + (get_random_below(4) == 0);
    box->last[d] = box->first[d] + (box->step[d] * get_random_below(4));
  }
  memset(sample->counts, 0, BYTES);
  for (int64_t i = box->first[0]; i <= box->last[0]; i += box->step[0])
    for (int64_t j = box->first[1]; j <= box->last[1]; j += box->step[1])
      for (int64_t k = box->first[2]; k <= box->last[2]; k += box->step[2])
        for (uint32_t byte = 0; byte < sample->width; byte++)
          sample->counts[(sample->layout.base - memory) + (i * stride[0]) +
                         (j * stride[1]) + (k * stride[2]) + byte]++;
  CHECK(strided_range_from_box(&sample->range, &sample->layout, box, 3,
                               sample->width));
}

static bool have_same_strides(const struct strided_range *a,
                              const struct strided_range *b) {
  for (uint32_t d = 0; d < a->rank && d < b->rank; d++)
    if (a->dimensions[d].stride != b->dimensions[d].stride)
      return false;
  return a->rank == b->rank;
}

TEST(never, overlap_is_sound_and_exact_for_equal_strides) {
  static struct sample a, b;
  unsigned interleaved = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    randomise_strides(&a.layout);
    b.layout = a.layout;
    if (trial % 2)
      randomise_strides(&b.layout);
    randomise_box(&a);
    randomise_box(&b);
    int shared = 0;
    for (int i = 0; i < BYTES; i++)
      shared |= (a.counts[i] != 0) & (b.counts[i] != 0);
    bool may_overlap = strided_ranges_may_overlap(&a.range, &b.range);
    CHECK(may_overlap || !shared);
    if (a.range.is_nested && b.range.is_nested &&
        have_same_strides(&a.range, &b.range))
      CHECK(may_overlap == shared);
    interleaved +=
        !may_overlap && interval_overlaps(a.range.hull, b.range.hull);
  }
  CHECK(interleaved > TRIALS / 20);
}

TEST(never, strided_store_writes_exact_bytes) {
  static struct sample sample;
  static char ones[BYTES];
  struct intervals pieces = {};
  memset(ones, 1, BYTES);
  for (int trial = 0; trial < TRIALS / 10; trial++) {
    randomise_strides(&sample.layout);
    randomise_box(&sample);
    uint64_t start = (uintptr_t)memory;
    uint64_t begin = (BYTES / 2) - get_random_below(500);
    uint64_t end = begin + get_random_below(1000);
    memset(memory, 0, BYTES);
    if (sample.range.is_nested)
      strided_range_store(&sample.range,
                          (struct interval){start + begin, start + end}, ones);
    intervals_clear(&pieces);
    strided_range_add_to(&pieces, &sample.range, get_random_below(30));
    for (uint64_t i = 0; i < BYTES; i++) {
      if (sample.range.is_nested)
        CHECK(memory[i] == (sample.counts[i] && i >= begin && i < end));
      if (sample.counts[i])
        CHECK(intervals_overlap(&pieces,
                                (struct interval){start + i, start + i + 1}));
    }
  }
  intervals_free(&pieces);
}

static struct footprint footprint;

static bool passes_checks(const struct polylift_array *arrays,
                          struct polylift_layout *layouts,
                          const struct polylift_access *accesses,
                          const struct polylift_box *boxes, uint32_t count) {
  struct polylift_region region = {.arrays = arrays,
                                   .array_count = accesses[count - 1].array + 1,
                                   .accesses = accesses,
                                   .access_count = count};
  struct polylift_invocation invocation = {.layouts = layouts, .boxes = boxes};
  return footprint_compute(&footprint, &region, &invocation) &&
         footprint_check_overlap(&footprint, BOX_PAIRS) &&
         footprint_check_self_overlap(&footprint);
}

TEST(never, self_overlap_is_never_missed) {
  static struct sample sample;
  struct polylift_array array = {"a", 0, 3, 1};
  unsigned passed = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    randomise_strides(&sample.layout);
    randomise_box(&sample);
    struct polylift_access access = {.width = sample.width};
    if (!passes_checks(&array, &sample.layout, &access, &sample.box, 1))
      continue;
    passed++;
    unsigned char any = 0;
    for (int i = 0; i < BYTES; i++)
      any |= sample.counts[i];
    CHECK(any == 1);
  }
  CHECK(passed > TRIALS / 4);
}

TEST(never, self_overlap_check_uses_all_boxes) {
  struct polylift_array array = {"grid", 0, 2, 1};
  struct polylift_layout layout = {.base = memory, .stride = {80, 8}};
  struct polylift_access accesses[] = {{.width = 8}, {.width = 8}};
  struct polylift_box boxes[] = {{{0, 0}, {5, 8}, {1, 1}},
                                 {{0, 1}, {5, 9}, {1, 1}}};
  CHECK(passes_checks(&array, &layout, accesses, boxes, 2));
  boxes[1].last[1] = 10;
  CHECK(!passes_checks(&array, &layout, accesses, boxes, 2));
  CHECK(strstr(last_error.message, "'grid'"));
}

TEST(never, written_bytes_belong_to_one_array) {
  struct polylift_array arrays[] = {{"x", 0, 1, 0}, {"y", 0, 1, 0}};
  struct polylift_layout layouts[] = {{.base = memory, .stride = {16}},
                                      {.base = memory + 8, .stride = {16}}};
  struct polylift_access accesses[] = {{0, POLYLIFT_WRITE, 0, 0, 8},
                                       {1, POLYLIFT_READ, 0, 0, 8}};
  struct polylift_box boxes[] = {{{}, {99}, {1}}, {{}, {99}, {1}}};
  CHECK(passes_checks(arrays, layouts, accesses, boxes, 2));
  layouts[1].base = memory;
  CHECK(!passes_checks(arrays, layouts, accesses, boxes, 2));
  CHECK(strstr(last_error.message, "'x'") && strstr(last_error.message, "'y'"));
  arrays[0].must_alias_mask = 1 << 1;
  CHECK(passes_checks(arrays, layouts, accesses, boxes, 2));
  accesses[1].kind = POLYLIFT_PRELOADED;
  CHECK(!passes_checks(arrays, layouts, accesses, boxes, 2));
  accesses[1].kind = POLYLIFT_READ;
  layouts[1].base = memory + 16;
  CHECK(!passes_checks(arrays, layouts, accesses, boxes, 2));
  layouts[1].base = nullptr;
  boxes[1].last[0] = -1;
  CHECK(passes_checks(arrays, layouts, accesses, boxes, 2));
}

TEST(never, addresses_must_not_overflow) {
  const int64_t extremes[] = {INT64_MIN, -((int64_t)1 << 61), (int64_t)1 << 44,
                              (int64_t)1 << 61, INT64_MAX};
  struct polylift_layout layout = {.base = memory, .stride = {8}};
  for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
    int64_t extreme = extremes[i];
    struct polylift_box box = {{MIN(extreme, 0)}, {MAX(extreme, 0)}, {1}};
    struct strided_range range;
    CHECK(!strided_range_from_box(&range, &layout, &box, 1, 8));
  }
}

// Seeded properties of polylift_sum_terms, polylift_scan_terms and
// polylift_scatter_terms. An optional argument multiplies the number of random
// cases.
#include "device_sum.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// One block sums up to 4096 terms serially; each 4096 terms add a block.
enum {
  SERIAL_LIMIT = 4096,
  TERMS_PER_BLOCK = 4096,
  MAX_COUNT = 12 * TERMS_PER_BLOCK
};

static void *terms, *factors, *actual_sums, *expected_sums;
static int failures;

static struct problem make_random_problem(size_t count) {
  struct problem problem = {.count = count, .terms = terms};
  problem.is_double = random_below(2);
  problem.factors = random_below(2) ? factors : NULL;
  return problem;
}

static size_t choose_parallel_count(void) {
  return SERIAL_LIMIT + 1 + random_below(7 * TERMS_PER_BLOCK);
}

static void expect(bool condition, const struct problem *problem,
                   const char *label, double actual, double expected) {
  if (condition)
    return;
  failures++;
  printf("%s: %zu %s%s: got %a, expected %a\n", label, problem->count,
         problem->is_double ? "doubles" : "floats",
         problem->factors ? " with factors" : "", actual, expected);
}

static double sum_on_device(const struct problem *problem) {
  device_sum_open(problem, random_below(32));
  double result = device_sum_run();
  device_sum_close();
  return result;
}

static void expect_serial_partial_sums(const struct problem *problem,
                                       const char *label) {
  device_sum_open(problem, random_below(32));
  double total = device_scan_run(actual_sums);
  device_sum_close();
  struct problem step = *problem;
  step.count = 1;
  for (size_t i = 0; i < problem->count && !failures; i++) {
    size_t offset = i * get_element_size(problem);
    step.terms = (char *)problem->terms + offset;
    step.factors = problem->factors ? (char *)problem->factors + offset : NULL;
    step.start = sum_serially(&step);
    double actual = load_element(problem, actual_sums, i);
    expect(has_same_bits(actual, step.start), problem, label, actual,
           step.start);
  }
  expect(has_same_bits(total, step.start), problem, label, total, step.start);
}

static void expect_serial_bits(const struct problem *problem,
                               const char *label) {
  double actual = sum_on_device(problem), expected = sum_serially(problem);
  expect(has_same_bits(actual, expected), problem, label, actual, expected);
  expect_serial_partial_sums(problem, label);
}

static void fill_constant(struct problem *problem, double start, double term) {
  problem->start = start;
  for (size_t i = 0; i < problem->count; i++) {
    store_element(problem, terms, i, term);
    store_element(problem, factors, i, 1);
  }
}

static void test_kinds(void) {
  for (size_t k = 0; k < input_kind_count; k++) {
    struct problem problem = make_random_problem(choose_parallel_count());
    fill_problem(&problem, &input_kinds[k]);
    expect_serial_bits(&problem, input_kinds[k].name);
  }
}

// Counts at the boundaries between kernels and between blocks.
static void test_counts(void) {
  static const size_t counts[] = {0,
                                  1,
                                  17,
                                  2049,
                                  SERIAL_LIMIT,
                                  SERIAL_LIMIT + 1,
                                  2 * TERMS_PER_BLOCK,
                                  MAX_COUNT};
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
    struct problem problem = make_random_problem(counts[c]);
    problem.start = 7;
    for (size_t i = 0; i < problem.count; i++) {
      store_element(&problem, terms, i, 1 + random_below(100));
      store_element(&problem, factors, i, 1 + random_below(4));
    }
    expect_serial_bits(&problem, "whole numbers");
  }
}

static void test_signed_zeros(void) {
  struct problem problem = make_random_problem(choose_parallel_count());
  fill_constant(&problem, -0.0, -0.0);
  expect_serial_bits(&problem, "negative zeros");
  store_element(&problem, terms, random_below((int)problem.count), 0);
  expect_serial_bits(&problem, "one positive zero");
}

// Moves a sum to where it underflows, or to where it overflows.
static void test_extreme_scales(void) {
  for (int large = 0; large < 2; large++) {
    struct problem problem = make_random_problem(choose_parallel_count());
    fill_problem(&problem, &input_kinds[random_below((int)input_kind_count)]);
    double min_normal = problem.is_double ? DBL_MIN : FLT_MIN;
    double scale =
        ldexp(large ? 1 / min_normal : min_normal, -random_below(12));
    for (size_t i = 0; i < problem.count; i++)
      store_element(&problem, terms, i,
                    scale * load_element(&problem, terms, i));
    problem.start = 0;
    expect_serial_bits(&problem, large ? "huge terms" : "subnormal terms");
  }
}

static void test_special_values(void) {
  for (int specials = 1; specials <= 4; specials++) {
    struct problem problem = make_random_problem(choose_parallel_count());
    fill_problem(&problem, &input_kinds[random_below((int)input_kind_count)]);
    double max_value = problem.is_double ? DBL_MAX : FLT_MAX;
    const double values[] = {NAN,        INFINITY, -INFINITY, max_value,
                             -max_value, 0x1p60,   -0x1p60,   -0.0};
    for (int i = 0; i < specials; i++) {
      double value = values[random_below(sizeof values / sizeof *values)];
      if (random_below(8))
        store_element(&problem, terms, random_below((int)problem.count), value);
      else
        problem.start = value;
    }
    expect_serial_bits(&problem, "special values");
  }
}

// Sums share the counter and the workspace, with no wait between them.
static void test_queued_sums(void) {
  struct problem problem =
      make_random_problem(TERMS_PER_BLOCK + choose_parallel_count());
  fill_problem(&problem, &input_kinds[0]);
  device_sum_open(&problem, 0);
  device_sum_reset();
  device_sum_queue(0);
  device_sum_queue(1);
  device_sum_queue(0);
  double actual = device_sum_read(0);
  device_sum_close();
  problem.start = sum_serially(&problem);
  double expected = sum_serially(&problem);
  expect(has_same_bits(actual, expected), &problem, "queued sums", actual,
         expected);
}

enum { MAX_BINS = 100000 };

// About `skipped_percent` of the terms have no bin, and `same_bin_percent`
// share one bin.
static void expect_serial_scatter(size_t count, int bin_count,
                                  int skipped_percent, int same_bin_percent) {
  static int bins[MAX_COUNT];
  struct problem problem = make_random_problem(count);
  fill_problem(&problem, &input_kinds[random_below((int)input_kind_count)]);
  struct scatter actual = {bins, bin_count, actual_sums};
  struct scatter expected = {bins, bin_count, expected_sums};
  for (size_t i = 0; i < count; i++) {
    int draw = random_below(100);
    bins[i] = draw < skipped_percent ? -1
              : draw < skipped_percent + same_bin_percent
                  ? bin_count / 2
                  : random_below(bin_count);
  }
  for (int bin = 0; bin < bin_count; bin++)
    store_element(&problem, expected.sums, bin, bin % 5 ? 1.0 / bin : -0.0);
  device_sum_open(&problem, random_below(32));
  device_scatter_prepare(&expected, random_below(4) == 0);
  device_scatter_run();
  device_scatter_read(&actual);
  device_sum_close();
  scatter_serially(&problem, &expected);
  for (int bin = 0; bin < bin_count && !failures; bin++) {
    double a = load_element(&problem, actual.sums, bin);
    double b = load_element(&problem, expected.sums, bin);
    expect(has_same_bits(a, b), &problem, "scatter", a, b);
  }
}

static void test_scatters(void) {
  expect_serial_scatter(0, 3, 0, 0);
  expect_serial_scatter(1 + random_below(100), 1 + random_below(9), 10, 0);
  expect_serial_scatter(5000, 3, 100, 0);
  // Segments for a thread, then for either, then for a warp.
  expect_serial_scatter(choose_parallel_count(), MAX_BINS, 30, 0);
  expect_serial_scatter(8192, 256 + random_below(2), 0, 0);
  expect_serial_scatter(choose_parallel_count(), 5 + random_below(20), 5, 0);
  // Segments for the ordered sum, alone and among others.
  expect_serial_scatter(30000, 1 + random_below(3), 0, 0);
  expect_serial_scatter(20000, 1000, 10, 60);
}

int main(int argc, char **argv) {
  terms = calloc(MAX_COUNT, sizeof(double));
  factors = calloc(MAX_COUNT, sizeof(double));
  actual_sums = calloc(MAX_BINS, sizeof(double));
  expected_sums = calloc(MAX_BINS, sizeof(double));
  long seeds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  for (long seed = 1; seed <= seeds && !failures; seed++) {
    seed_random(seed);
    test_kinds();
    test_counts();
    test_signed_zeros();
    test_extreme_scales();
    test_special_values();
    test_queued_sums();
    test_scatters();
    if (failures)
      printf("with seed %ld\n", seed);
  }
  return failures != 0;
}

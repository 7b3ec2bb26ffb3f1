// Times polylift_sum_terms and polylift_scatter_terms against the serial loop
// on the CPU, and fails if their bits differ from that loop's.
#include "../../test/sum/device_sum.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double get_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((double)now.tv_sec * 1e6) + ((double)now.tv_nsec / 1e3);
}

// Queues many sums at once, so that the wait for the last is negligible.
static double time_device(void) {
  device_sum_run();
  double start_time = get_microseconds();
  device_sum_run();
  double single_time = get_microseconds() - start_time;
  int repeats = (int)fmin(SUM_SLOTS, 1 + (3000 / single_time));
  double best = INFINITY;
  for (int trial = 0; trial < 3; trial++) {
    device_sum_reset();
    start_time = get_microseconds();
    for (int i = 0; i < repeats; i++)
      device_sum_queue(i);
    device_sum_read(0);
    best = fmin(best, (get_microseconds() - start_time) / repeats);
  }
  return best;
}

static double time_cpu(const struct problem *problem, double *result) {
  double best = INFINITY, total_time = 0;
  while (total_time < 2000) {
    double start_time = get_microseconds();
    *result = sum_serially(problem);
    double elapsed = get_microseconds() - start_time;
    best = fmin(best, elapsed);
    total_time += elapsed;
  }
  return best;
}

// Prints one entry of the table. Returns whether the result matches the CPU's.
static bool measure_sum(const struct problem *problem) {
  double expected = 0, cpu = time_cpu(problem, &expected);
  // Large blocks from malloc start 16 bytes into a page.
  device_sum_open(problem, 16 / get_element_size(problem));
  double device = time_device();
  bool is_correct = has_same_bits(device_sum_read(0), expected);
  device_sum_close();
  printf(" |%11.1f %10.1f%s", device, cpu, is_correct ? "" : " WRONG");
  return is_correct;
}

static void *allocate_elements(size_t count) {
  void *elements = calloc(count, sizeof(double));
  if (!elements) {
    fprintf(stderr, "no memory for %zu elements\n", count);
    exit(EXIT_FAILURE);
  }
  return elements;
}

// The terms go to random bins. The device's time includes one wait.
static bool measure_scatter(const struct problem *problem, size_t bin_count) {
  int *bins = allocate_elements(problem->count);
  for (size_t i = 0; i < problem->count; i++)
    bins[i] = random_below((int)bin_count);
  struct scatter actual = {bins, bin_count, allocate_elements(bin_count)};
  struct scatter expected = {bins, bin_count, allocate_elements(bin_count)};
  size_t bytes = bin_count * get_element_size(problem);
  double device = INFINITY, cpu = INFINITY;
  for (int trial = 0; trial < 2; trial++) {
    memset(expected.sums, 0, bytes);
    device_sum_open(problem, 0);
    device_scatter_prepare(&expected, false);
    double start_time = get_microseconds();
    device_scatter_run();
    device = fmin(device, get_microseconds() - start_time);
    device_scatter_read(&actual);
    device_sum_close();
    start_time = get_microseconds();
    scatter_serially(problem, &expected);
    cpu = fmin(cpu, get_microseconds() - start_time);
  }
  bool is_correct = memcmp(actual.sums, expected.sums, bytes) == 0;
  printf(" |%11.1f %10.1f%s", device, cpu, is_correct ? "" : " WRONG");
  free(bins);
  free(actual.sums);
  free(expected.sums);
  return is_correct;
}

enum { MAX_COLUMNS = 16 };
static size_t counts[MAX_COLUMNS], max_count;
static int column_count;

// Sums if there are no bins. Each column takes a prefix of the same terms.
static bool print_row(struct problem problem, const struct input_kind *kind,
                      size_t bin_count) {
  seed_random(1);
  fill_problem(&problem, kind);
  bool is_correct = true;
  for (int i = 0; i < column_count; i++) {
    problem.count = counts[i];
    is_correct &= bin_count ? measure_scatter(&problem, bin_count)
                            : measure_sum(&problem);
  }
  puts("");
  fflush(stdout);
  return is_correct;
}

static bool print_table(struct problem problem, const char *name,
                        const char *rows) {
  printf("%-16s", name);
  for (int i = 0; i < column_count; i++)
    printf(" |%22zu", counts[i]);
  puts("");
  bool is_correct = true;
  for (size_t k = 0; k < input_kind_count; k++) {
    if (strcmp(rows, "sums") != 0 && !strstr(rows, input_kinds[k].name))
      continue;
    printf("%-16s", input_kinds[k].name);
    is_correct &= print_row(problem, &input_kinds[k], 0);
  }
  static const size_t bin_counts[] = {1, 4, 16, 20, 256, 10000, 1000000};
  for (size_t b = 0; b < sizeof bin_counts / sizeof *bin_counts &&
                     strcmp(rows, "scatters") == 0;
       b++) {
    printf("%-11zu bins", bin_counts[b]);
    is_correct &= print_row(problem, &input_kinds[0], bin_counts[b]);
  }
  return is_correct;
}

static int print_usage(void) {
  fputs("usage: sum-bench TYPE ROWS COUNT...\n"
        "  TYPE  all, double, double-fma, float or float-fma\n"
        "  ROWS  sums, scatters, or some kinds of sum, as in positive,zeros\n"
        "Prints microseconds on the device and on the CPU.\n",
        stderr);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  if (argc < 4 || argc > 3 + MAX_COLUMNS)
    return print_usage();
  for (int i = 3; i < argc; i++) {
    double count = strtod(argv[i], NULL);
    if (!(count >= 1 && count < 1e12))
      return print_usage();
    counts[column_count++] = (size_t)count;
    max_count = (size_t)fmax((double)max_count, count);
  }
  static const char *const types[] = {"double", "double-fma", "float",
                                      "float-fma"};
  void *terms = allocate_elements(max_count),
       *factors = allocate_elements(max_count);
  bool is_correct = true, is_known_type = false;
  for (int t = 0; t < 4; t++) {
    if (strcmp(argv[1], "all") != 0 && strcmp(argv[1], types[t]) != 0)
      continue;
    is_known_type = true;
    struct problem problem = {t < 2, max_count, 0, terms,
                              t % 2 ? factors : NULL};
    is_correct &= print_table(problem, types[t], argv[2]);
  }
  free(terms);
  free(factors);
  return is_known_type ? !is_correct : print_usage();
}

#include "device_sum.h"

#include "execution/operations.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const no_kernels[] = {NULL};
static const char empty_ptx[] =
    ".version 6.3\n.target sm_75\n.address_size 64\n";
static const struct polylift_image empty_image = {
    empty_ptx, sizeof empty_ptx - 1, POLYLIFT_IMAGE_PTX, 75};
static struct polylift_region region = {.file = __FILE__,
                                        .function = "device_sum",
                                        .images = &empty_image,
                                        .image_count = 1,
                                        .kernel_names = no_kernels,
                                        .flags = POLYLIFT_USES_FLOAT};

static struct open_sum {
  struct polylift_invocation run;
  const struct problem *problem;
  uint64_t slots, terms, factors;
  uint64_t targets, sums, first_sum;
} current;

static void require(bool condition, const char *label) {
  if (condition)
    return;
  fprintf(stderr, "could not %s\n", label);
  exit(EXIT_FAILURE);
}

static uint64_t upload(const void *array, size_t bytes, size_t offset) {
  uint64_t address =
      polylift_allocate_scratch(&current.run, offset + bytes) + offset;
  require(!bytes || invocation_write(get_invocation(&current.run), address,
                                     array, bytes),
          "upload");
  return address;
}

void device_sum_open(const struct problem *problem, size_t element_offset) {
  current = (struct open_sum){.problem = problem};
  require(polylift_begin_invocation(&region, &current.run),
          "begin a region: is POLYLIFT_OFFLOAD set to always?");
  current.slots =
      polylift_allocate_scratch(&current.run, SUM_SLOTS * sizeof(double));
  size_t width = get_element_size(problem), bytes = problem->count * width;
  current.terms = upload(problem->terms, bytes, element_offset * width);
  if (problem->factors)
    current.factors =
        upload(problem->factors, bytes, element_offset / 2 * width);
}

static uint32_t get_value_type(void) {
  return current.problem->is_double ? POLYLIFT_DOUBLE : POLYLIFT_FLOAT;
}

static uint64_t get_slot_address(int slot) {
  return current.slots + (slot * get_element_size(current.problem));
}

union slots {
  float floats[SUM_SLOTS];
  double doubles[SUM_SLOTS];
};

void device_sum_reset(void) {
  union slots starts = {.doubles = {0}};
  for (int slot = 0; slot < SUM_SLOTS; slot++)
    store_element(current.problem, &starts, slot, current.problem->start);
  require(invocation_write(get_invocation(&current.run), current.slots, &starts,
                           sizeof starts),
          "upload");
}

void device_sum_queue(int slot) {
  polylift_sum_terms(&current.run, get_value_type(), get_slot_address(slot),
                     current.terms, current.factors, current.problem->count);
}

double device_sum_read(int slot) {
  union slots results;
  require(invocation_read(get_invocation(&current.run), &results, current.slots,
                          sizeof results),
          "sum on the device");
  return load_element(current.problem, &results, slot);
}

double device_sum_run(void) {
  device_sum_reset();
  device_sum_queue(0);
  return device_sum_read(0);
}

double device_scan_run(void *partial_sums) {
  size_t width = get_element_size(current.problem),
         count = current.problem->count;
  device_sum_reset();
  polylift_scan_terms(&current.run, get_value_type(), width,
                      get_slot_address(0), current.terms, current.factors,
                      count);
  require(!count || invocation_read(get_invocation(&current.run), partial_sums,
                                    current.terms, count * width),
          "scan on the device");
  return device_sum_read(0);
}

void device_scatter_prepare(const struct scatter *scatter,
                            bool is_bin_0_separate) {
  size_t width = get_element_size(current.problem),
         count = current.problem->count;
  current.sums = upload(scatter->sums, scatter->bin_count * width, 0);
  current.first_sum =
      is_bin_0_separate ? upload(scatter->sums, width, 0) : current.sums;
  uint64_t *targets = calloc(count + 1, sizeof *targets);
  require(targets, "allocate");
  for (size_t i = 0; i < count; i++) {
    int bin = scatter->bins[i];
    if (bin >= 0)
      targets[i] = bin ? current.sums + (bin * width) : current.first_sum;
  }
  current.targets = upload(targets, count * sizeof *targets, 0);
  free(targets);
  device_sum_reset();
  device_sum_read(0);
}

void device_scatter_run(void) {
  polylift_scatter_terms(&current.run, get_value_type(), current.targets,
                         current.terms, current.factors,
                         current.problem->count);
  device_sum_read(0);
}

void device_scatter_read(struct scatter *scatter) {
  size_t width = get_element_size(current.problem);
  require(invocation_read(get_invocation(&current.run), scatter->sums,
                          current.sums, scatter->bin_count * width) &&
              invocation_read(get_invocation(&current.run), scatter->sums,
                              current.first_sum, width),
          "scatter on the device");
}

void device_sum_close(void) {
  require(polylift_end_invocation(&current.run) == POLYLIFT_DONE,
          "end the region");
  polylift_flush();
}

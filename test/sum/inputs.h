// Seeded sums of every kind that an ordered sum must handle, and the serial
// loop that defines their results.
#ifndef POLYLIFT_TEST_SUM_INPUTS_H
#define POLYLIFT_TEST_SUM_INPUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct problem {
  bool is_double;
  size_t count;
  double start;
  void *terms;
  void *factors; // Null for a sum without products.
};

// Maps each of a problem's terms to a bin.
struct scatter {
  int *bins; // Negative if the term is skipped.
  size_t bin_count;
  void *sums;
};

struct input_kind {
  const char *name;
  double start;
  // The term at `index`, given the one before. `ulp` is the spacing above one.
  double (*term)(size_t index, double previous, double ulp);
};

extern const struct input_kind input_kinds[];
extern const size_t input_kind_count;

size_t get_element_size(const struct problem *problem);
double load_element(const struct problem *problem, const void *array,
                    size_t index);
void store_element(const struct problem *problem, void *array, size_t index,
                   double value);

void seed_random(uint64_t seed);
int random_below(int limit);

// Sets the start and fills the arrays.
void fill_problem(struct problem *problem, const struct input_kind *kind);

double sum_serially(const struct problem *problem);

void scatter_serially(const struct problem *problem, struct scatter *scatter);

// Distinguishes +0 from -0. All NaNs compare equal.
bool has_same_bits(double a, double b);

#endif

#include "inputs.h"

#include <float.h>
#include <math.h>

#define TERM(name, value)                                                      \
  static double name(size_t index, double previous, double ulp) {              \
    (void)index, (void)previous, (void)ulp;                                    \
    return value;                                                              \
  }

static uint64_t random_state;

void seed_random(uint64_t seed) { random_state = seed; }

// The top 53 bits of a linear congruential generator, with Knuth's constants.
static double random_uniform(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (double)(random_state >> 11) * 0x1p-53;
}

int random_below(int limit) { return (int)(random_uniform() * limit); }

static double random_centred(void) { return 2 * random_uniform() - 1; }

static double random_power_of_two(int limit) {
  return (double)(1LL << random_below(limit));
}

TERM(positive, random_uniform() / 3)
TERM(constant, 0.1)
TERM(zero, 0)
TERM(zero_mean, random_centred() / 3)
TERM(biased, random_centred() + 0.9)
TERM(cancelling, index % 2 ? -previous : 1000 * random_uniform())
TERM(telescoping,
     index % 2 ? -previous + random_centred() * 1e-3 : random_centred() / 3)
TERM(ties, random_below(4096) / random_power_of_two(40))
TERM(growing, random_uniform() * (double)index * (double)index * (double)index)
TERM(wide, random_centred() * random_power_of_two(60) / random_power_of_two(60))
TERM(sparse, random_below(1000) ? 0 : random_centred() / 3)
TERM(negligible, random_centred() * ulp / 8)
TERM(absorbed, random_centred() * ulp * 0.45)
TERM(reflected, (random_centred() + 0.1) * ulp * 0.42)
TERM(jitter, random_centred() * ulp * 2)

const struct input_kind input_kinds[] = {
    {"positive", 0, positive},
    {"constant", 0, constant},
    {"zeros", 0, zero},
    {"zero mean", 0, zero_mean},
    {"biased", 0, biased},
    {"cancelling", 0.1, cancelling},
    {"telescoping", 0, telescoping},
    {"many ties", 0, ties},
    {"growing", 0, growing},
    {"wide range", 0, wide},
    {"sparse", 0, sparse},
    {"on 1.0", 1, negligible},
    {"absorbed at 1.0", 1, absorbed},
    {"held under 1.0", 1, reflected},
    {"jitter at 1.0", 1, jitter},
};
const size_t input_kind_count = sizeof input_kinds / sizeof *input_kinds;

size_t get_element_size(const struct problem *problem) {
  return problem->is_double ? sizeof(double) : sizeof(float);
}

double load_element(const struct problem *problem, const void *array,
                    size_t index) {
  return problem->is_double ? ((const double *)array)[index]
                            : ((const float *)array)[index];
}

void store_element(const struct problem *problem, void *array, size_t index,
                   double value) {
  if (problem->is_double)
    ((double *)array)[index] = value;
  else
    ((float *)array)[index] = (float)value;
}

void fill_problem(struct problem *problem, const struct input_kind *kind) {
  double ulp = problem->is_double ? DBL_EPSILON : FLT_EPSILON;
  double term = 0, factor = 1;
  problem->start = problem->is_double ? kind->start : (float)kind->start;
  for (size_t i = 0; i < problem->count; i++) {
    term = kind->term(i, term, ulp);
    store_element(problem, problem->terms, i, term);
    if (!problem->factors)
      continue;
    // Pairs share a factor near one, so that the products keep their kind.
    if (i % 2 == 0)
      factor = 1 + random_centred() / 30;
    store_element(problem, problem->factors, i, factor);
  }
}

#define SERIAL_LOOP(name, real, fused)                                         \
  __attribute__((target_clones("fma", "default"))) static real name(           \
      real sum, const real *terms, const real *factors, size_t count) {        \
    if (factors)                                                               \
      for (size_t i = 0; i < count; i++)                                       \
        sum = fused(terms[i], factors[i], sum);                                \
    else                                                                       \
      for (size_t i = 0; i < count; i++)                                       \
        sum += terms[i];                                                       \
    return sum;                                                                \
  }
SERIAL_LOOP(sum_floats, float, fmaf)
SERIAL_LOOP(sum_doubles, double, fma)

double sum_serially(const struct problem *p) {
  return p->is_double
             ? sum_doubles(p->start, p->terms, p->factors, p->count)
             : sum_floats((float)p->start, p->terms, p->factors, p->count);
}

#define SERIAL_SCATTER(name, real, fused)                                      \
  __attribute__((target_clones("fma", "default"))) static void name(           \
      real *sums, const int *bins, const real *terms, const real *factors,     \
      size_t count) {                                                          \
    for (size_t i = 0; i < count; i++)                                         \
      if (bins[i] >= 0)                                                        \
        sums[bins[i]] = factors ? fused(terms[i], factors[i], sums[bins[i]])   \
                                : sums[bins[i]] + terms[i];                    \
  }
SERIAL_SCATTER(scatter_floats, float, fmaf)
SERIAL_SCATTER(scatter_doubles, double, fma)

void scatter_serially(const struct problem *p, struct scatter *s) {
  if (p->is_double)
    scatter_doubles(s->sums, s->bins, p->terms, p->factors, p->count);
  else
    scatter_floats(s->sums, s->bins, p->terms, p->factors, p->count);
}

bool has_same_bits(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

#include "math/samples.h"

#include "support/common.h"

#include <errno.h>

// The magnitudes of the edge values, as a `double` and as a `float`.
static const uint64_t edge_magnitudes[][2] = {
    {0, 0},
    {1, 1},                               // The least subnormal number.
    {0x0010'0000'0000'0000, 0x0080'0000}, // The least normal number.
    {0x3fe0'0000'0000'0000, 0x3f00'0000}, // 0.5
    {0x3ff0'0000'0000'0000, 0x3f80'0000}, // 1
    {0x4000'0000'0000'0000, 0x4000'0000}, // 2
    {0x4008'0000'0000'0000, 0x4040'0000}, // 3
    {0x4087'2400'0000'0000, 0x42c9'0000}, // exp overflows, or is subnormal.
    {0x7fef'ffff'ffff'ffff, 0x7f7f'ffff}, // The greatest finite number.
    {0x7ff0'0000'0000'0000, 0x7f80'0000}, // Infinity.
    {0x7ff0'0000'0000'0123, 0x7f80'0123}, // A signalling NaN.
    {0x7ff8'0000'0000'0000, 0x7fc0'0000}, // A quiet NaN.
};

static const int32_t edge_integers[] = {0,   1,   2,    3,    24,   53,
                                        127, 150, 1023, 1075, 2100, INT32_MAX};

enum { EDGE_COUNT = 2 * COUNT_OF(edge_integers) };
static_assert(sizeof edge_magnitudes ==
              EDGE_COUNT / 2 * sizeof *edge_magnitudes);

// The SplitMix64 generator.
static uint64_t generate_random(uint64_t *state) {
  uint64_t value = *state += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

static uint64_t get_edge_value(char type, unsigned index) {
  uint64_t is_negative = index % 2;
  if (is_integer_type(type))
    return (int64_t)edge_integers[index / 2] * (is_negative ? -1 : 1) &
           ir_get_mask(get_type_bits(type));
  return edge_magnitudes[index / 2][type == 'f'] |
         is_negative << (get_type_bits(type) - 1);
}

// Returns a value of `type`, which is not complex.
static uint64_t generate_number(char type, enum sample_kind kind,
                                uint64_t *random_state, uint64_t *edge_index) {
  uint64_t random = generate_random(random_state);
  if (kind == SAMPLE_EDGE) {
    // The third and fourth numbers get random edge values.
    uint64_t index = *edge_index;
    *edge_index = index / EDGE_COUNT + random % EDGE_COUNT * EDGE_COUNT;
    return get_edge_value(type, index % EDGE_COUNT);
  }
  unsigned bits = get_type_bits(type);
  if (kind == SAMPLE_ANY)
    return random & ir_get_mask(bits);
  bool is_typical = kind == SAMPLE_TYPICAL;
  if (is_integer_type(type))
    return (is_typical ? random % 17 - 8 : random % 4401 - 2200) &
           ir_get_mask(bits);
  uint64_t choice = generate_random(random_state);
  uint64_t exponent = (type == 'f' ? 127 : 1023) +
                      (is_typical ? choice % 9 - 4 : choice % 64 - 32);
  unsigned fraction_bits = type == 'f' ? 23 : 52;
  return (random >> 63) << (bits - 1) | exponent << fraction_bits |
         (random & ir_get_mask(fraction_bits));
}

size_t count_edge_samples(const struct math_signature *signature) {
  bool is_unary = !signature->arguments[1] && signature->arguments[0] != 'c';
  return is_unary ? EDGE_COUNT : EDGE_COUNT * EDGE_COUNT;
}

void generate_sample(const struct math_signature *signature,
                     enum sample_kind kind, uint64_t index,
                     uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]) {
  uint64_t state = index;
  state = generate_random(&state) + kind;
  for (size_t i = 0; i < POLYLIFT_MATH_MAX_ARGUMENTS; i++) {
    char type = signature->arguments[i];
    arguments[i] =
        type ? generate_number(type == 'c' ? 'f' : type, kind, &state, &index)
             : 0;
    if (type == 'c')
      arguments[i] |= generate_number('f', kind, &state, &index) << 32;
  }
}

// Returns a `float` or `double` for the argument with `position`.
static uint64_t generate_profile_number(unsigned bits, uint64_t index,
                                        size_t position) {
  // The fractional parts of the golden ratio, and of the roots of 2, 3 and 7.
  static const uint32_t strides[POLYLIFT_MATH_MAX_ARGUMENTS] = {
      0x9e3779b9, 0x6a09e667, 0xbb67ae85, 0xa54ff53a};
  bool is_small = index % 8 == 7;
  uint64_t number = is_small ? index / 8 : index - index / 8;
  uint64_t fraction = (uint32_t)((number + 1) * strides[position]);
  // The sign, then the logarithm of the magnitude, with 31 fractional bits.
  uint64_t logarithm =
      (fraction & INT32_MAX) * (is_small ? 16 : 10) +
      ((uint64_t)((bits == 64 ? 1023 : 127) - (is_small ? 20 : 4)) << 31);
  return (fraction >> 31) << (bits - 1) |
         (bits == 64 ? logarithm << 21 : logarithm >> 8);
}

void generate_profile_sample(const struct math_signature *signature,
                             uint64_t index,
                             uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]) {
  generate_sample(signature, SAMPLE_TYPICAL, index, arguments);
  for (size_t i = 0; signature->arguments[i]; i++) {
    char type = signature->arguments[i];
    if (type == 'c')
      arguments[i] = generate_profile_number(32, index, 0) |
                     generate_profile_number(32, index, 1) << 32;
    else if (!is_integer_type(type))
      arguments[i] = generate_profile_number(get_type_bits(type), index, i);
  }
}

// The System V convention assigns vector and general registers independently,
// and a callee ignores those that it does not declare. So these two types can
// call every signature.
union vector_register {
  uint64_t pattern;
  double value;
};
struct vector_results {
  double values[POLYLIFT_MATH_MAX_RESULTS];
};
#define HOST_PARAMETERS double, double, double, double, uint64_t, uint64_t
typedef struct vector_results vector_function(HOST_PARAMETERS);
typedef uint64_t integer_function(HOST_PARAMETERS);

#ifdef __clang__
[[clang::no_sanitize("function")]]
#endif
struct ir_outcome
call_host_function(const struct math_signature *signature,
                   uint64_t host_address,
                   const uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS]) {
  struct ir_outcome outcome = {};
  union vector_register vectors[POLYLIFT_MATH_MAX_ARGUMENTS] = {};
  uint64_t integers[POLYLIFT_MATH_MAX_ARGUMENTS] = {};
  size_t vector_count = 0, integer_count = 0;
  for (size_t i = 0; signature->arguments[i]; i++)
    if (is_integer_type(signature->arguments[i]))
      integers[integer_count++] = arguments[i];
    else
      vectors[vector_count++].pattern = arguments[i];
  for (size_t i = 0; signature->results[i]; i++)
    if (is_stored_result(signature->results[i]))
      integers[integer_count++] = (uintptr_t)&outcome.results[i];

#define HOST_ARGUMENTS                                                         \
  vectors[0].value, vectors[1].value, vectors[2].value, vectors[3].value,      \
      integers[0], integers[1]
  errno = 0;
  if (is_integer_type(signature->results[0])) {
    outcome.results[0] = ((integer_function *)host_address)(
        HOST_ARGUMENTS)&ir_get_mask(get_type_bits(signature->results[0]));
  } else {
    struct vector_results returned =
        ((vector_function *)host_address)(HOST_ARGUMENTS);
    for (size_t i = 0; signature->results[i]; i++)
      if (!is_stored_result(signature->results[i]))
        outcome.results[i] =
            (union vector_register){.value = returned.values[i]}.pattern &
            ir_get_mask(get_type_bits(signature->results[i]));
  }
  outcome.error_number = errno;
  return outcome;
}

bool are_outcomes_equal(const struct ir_outcome *first,
                        const struct ir_outcome *second) {
  return first->error_number == second->error_number &&
         memcmp(first->results, second->results, sizeof first->results) == 0;
}

static uint64_t canonicalize_nan(char type, uint64_t pattern) {
  if (type == 'c')
    return canonicalize_nan('f', (uint32_t)pattern) |
           canonicalize_nan('f', pattern >> 32) << 32;
  if (type == 'f' || type == 'F')
    return (pattern & INT32_MAX) > 0x7f80'0000 ? INT32_MAX : pattern;
  if (type == 'd' || type == 'D')
    return (pattern & INT64_MAX) > 0x7ff0'0000'0000'0000 ? INT64_MAX : pattern;
  return pattern;
}

bool are_outcomes_equivalent(const struct math_signature *signature,
                             struct ir_outcome first,
                             struct ir_outcome second) {
  for (size_t i = 0; signature->results[i]; i++) {
    first.results[i] =
        canonicalize_nan(signature->results[i], first.results[i]);
    second.results[i] =
        canonicalize_nan(signature->results[i], second.results[i]);
  }
  return are_outcomes_equal(&first, &second);
}

// Operations whose results must be bit-identical to the host's, except NaNs.
//
// RUN: %check -O2
// RUN: %if x86-64-v3 %{ %check -O3 -march=x86-64-v3 %}
#include "edge-values.h"

// Narrower types take the low bits of these.
static const uint64_t integers[] = {0,
                                    SIGNED(1),
                                    SIGNED(7),
                                    31,
                                    32,
                                    63,
                                    SIGNED(128),
                                    255,
                                    SIGNED(0x8000),
                                    SIGNED(0x1000001),
                                    INT32_MAX,
                                    INT32_MIN,
                                    UINT32_MAX,
                                    SIGNED(0x20000000000001),
                                    0x1000001000000001,
                                    INT64_MAX,
                                    INT64_MIN};

// A long double holds every value of every type here exactly.
static int is_identical(long double a, long double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void (*checks[256])(void);
static int check_count;

#define CASE(id, Out, In, values, expression)                                  \
  PAIRWISE(__attribute__((noinline)), device##id, Out, In, expression)         \
  PAIRWISE(ON_CPU, host##id, Out, In, expression)                              \
  ON_CPU static void check##id(void) {                                         \
    enum { n = COUNT(values) };                                                \
    In in[n];                                                                  \
    Out actual[n * n], expected[n * n];                                        \
    for (int i = 0; i < n; i++)                                                \
      in[i] = ((const volatile __typeof__(*values) *)values)[i];               \
    device##id(n, actual, in, in);                                             \
    host##id(n, expected, in, in);                                             \
    for (int i = 0, index = 0; i < n; i++)                                     \
      for (int j = 0; j < n; j++, index++)                                     \
        if (!is_identical(actual[index], expected[index]))                     \
          report_mismatch(#In ": " #expression, in[i], in[j], actual[index],   \
                          expected[index]);                                    \
  }                                                                            \
  __attribute__((constructor)) static void register_check##id(void) {          \
    checks[check_count++] = check##id;                                         \
  }
#define NUMBERED(id, ...) CASE(id, __VA_ARGS__)
#define TEST(...) NUMBERED(__COUNTER__, __VA_ARGS__)

#define REAL(expression)                                                       \
  TEST(double, double, doubles, expression)                                    \
  TEST(float, float, floats, expression)
#define FROM_REAL(Out, expression)                                             \
  TEST(Out, double, doubles, expression) TEST(Out, float, floats, expression)
#define INTEGER(Narrow, Wide, expression)                                      \
  TEST(Narrow, Narrow, integers, expression)                                   \
  TEST(Wide, Wide, integers, expression)
#define UNSIGNED_INTEGER(expression) INTEGER(uint32_t, uint64_t, expression)
#define SIGNED_INTEGER(expression) INTEGER(int32_t, int64_t, expression)
#define MATH(name, ...) _Generic(x, float: name##f, double: name)(__VA_ARGS__)
#define BITS ((int)(8 * sizeof x))

REAL(x + y)
REAL(x - y)
REAL(x *y)
REAL(x / y)
REAL(x / 3)
REAL(-x)
REAL(x *y - x)
REAL(x *x + y * y)
REAL(x < y ? x : y)
REAL(MATH(fma, x, y, -x))
REAL(MATH(sqrt, x))
REAL(MATH(fabs, x))
REAL(isnan(y) ? y : MATH(copysign, x, y))
REAL(MATH(floor, x))
REAL(MATH(ceil, x))
REAL(MATH(trunc, x))
REAL(MATH(rint, x))
REAL(MATH(nearbyint, x))
REAL(MATH(round, x))
REAL(MATH(fmin, x, y))
REAL(MATH(fmax, x, y))

FROM_REAL(int, (x < y) | (x <= y) << 1 | (x == y) << 2 | !(x > y) << 3 |
                   !(x >= y) << 4 | islessgreater(x, y) << 5 |
                   isunordered(x, y) << 6)
FROM_REAL(int, isnan(x) | !isinf(x) << 1 | isfinite(x) << 2 | isnormal(x) << 3 |
                   (!isnan(x) && signbit(x)) << 4)
FROM_REAL(int8_t, x > -128 && x < 128 ? (int8_t)x : 0)
FROM_REAL(int32_t, x >= -0x1p31 && x < 0x1p31 ? (int32_t)x : 0)
FROM_REAL(uint32_t, x > -1 && x < 0x1p32 ? (uint32_t)x : 0)
FROM_REAL(int64_t, x >= -0x1p63 && x < 0x1p63 ? (int64_t)x : 0)
FROM_REAL(uint64_t, x > -1 && x < 0x1p64 ? (uint64_t)x : 0)
TEST(float, double, doubles, x *y)
TEST(double, float, floats, x)

#define TO_REAL(In) TEST(float, In, integers, x) TEST(double, In, integers, x)
TO_REAL(int8_t)
TO_REAL(uint16_t)
TO_REAL(int32_t)
TO_REAL(uint32_t)
TO_REAL(int64_t)
TO_REAL(uint64_t)

UNSIGNED_INTEGER(x + y)
UNSIGNED_INTEGER(x - y)
UNSIGNED_INTEGER(x *y)
UNSIGNED_INTEGER(y ? x / y : x / 7)
UNSIGNED_INTEGER(y ? x % y : x % 7)
UNSIGNED_INTEGER((x & y) ^ (~x | y << 1))
UNSIGNED_INTEGER(x << y % BITS)
UNSIGNED_INTEGER(x >> y % BITS)
UNSIGNED_INTEGER((x < y) + 2 * (x >= y))
UNSIGNED_INTEGER(__builtin_elementwise_min(x, y))
UNSIGNED_INTEGER(__builtin_elementwise_max(x, y))
UNSIGNED_INTEGER(__builtin_popcountg(x))
UNSIGNED_INTEGER(__builtin_clzg(x, BITS))
UNSIGNED_INTEGER(__builtin_ctzg(x, BITS))
UNSIGNED_INTEGER(__builtin_elementwise_bitreverse(x))
UNSIGNED_INTEGER(__builtin_elementwise_fshl(x, ~y, y))
UNSIGNED_INTEGER(__builtin_elementwise_fshr(x, ~y, y))
TEST(uint16_t, uint16_t, integers, __builtin_bswap16(x))
TEST(uint32_t, uint32_t, integers, __builtin_bswap32(x))
TEST(uint64_t, uint64_t, integers, __builtin_bswap64(x))
TEST(uint8_t, uint8_t, integers, __builtin_rotateleft8(x, y))

SIGNED_INTEGER(y == 0 || y == -1 ? x / 8 : x / y)
SIGNED_INTEGER(y == 0 || y == -1 ? x % 7 : x % y)
SIGNED_INTEGER(x >> (y & (BITS - 1)))
SIGNED_INTEGER((x < y) + 2 * (x >= y))
SIGNED_INTEGER(__builtin_elementwise_min(x, y))
SIGNED_INTEGER(__builtin_elementwise_max(x, y))
TEST(int, int, integers, x == INT32_MIN ? 0 : abs(x))
TEST(long, long, integers, x == INT64_MIN ? 0 : labs(x))
TEST(int8_t, int8_t, integers, y ? x / y + x % y : x *x)
TEST(int16_t, int16_t, integers, x *y >> 3)
TEST(int64_t, int32_t, integers, (int64_t)x *y)
TEST(uint32_t, uint32_t, integers, (uint64_t)x *y >> 32)

ON_CPU int main(void) {
  for (int i = 0; i < check_count; i++)
    checks[i]();
  return mismatch_count > 0;
}

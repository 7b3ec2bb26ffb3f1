// A reassociated sum is exact for whole numbers and for negative zeros, gives
// the same bits at any alignment, and is close to the serial sum.
//
// expect: offload
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MAX_COUNT = 12 * 4096, MAX_OFFSET = 32 };

__attribute__((noinline)) static double
sum_doubles(double sum, const double *terms, int count) {
#pragma clang fp reassociate(on)
  for (int i = 0; i < count; i++) // must offload
    sum += terms[i];
  return sum;
}

__attribute__((noinline)) static float
dot_floats(float sum, const float *terms, const float *factors, int count) {
#pragma clang fp reassociate(on)
  for (int i = 0; i < count; i++) // must offload
    sum += terms[i] * factors[i];
  return sum;
}

static double doubles[MAX_COUNT + MAX_OFFSET];
static float floats[MAX_COUNT], factors[MAX_COUNT];

static void print_whole_number_sums(void) {
  static const int counts[] = {0, 1, 17, 2049, 4096, 4097, 8192, MAX_COUNT};
  for (int i = 0; i < MAX_COUNT; i++) {
    doubles[i] = floats[i] = (float)(1 + (i * 37 % 100));
    factors[i] = (float)(1 + (i % 4));
  }
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
    printf("%d terms: %a %a\n", counts[c], sum_doubles(7, doubles, counts[c]),
           dot_floats(7, floats, factors, counts[c]));
}

static void print_negative_zero_sums(void) {
  for (int i = 0; i < MAX_COUNT; i++)
    doubles[i] = floats[i] = -0.0F;
  printf("negative zeros: %a %a\n", sum_doubles(-0.0, doubles, MAX_COUNT),
         dot_floats(-0.0F, floats, factors, MAX_COUNT));
}

static double sum_at_offset(int offset) {
  for (int i = 0; i < MAX_COUNT; i++)
    doubles[offset + i] = 1.0 / (3 + (i % 1001));
  return sum_doubles(0, doubles + offset, MAX_COUNT);
}

int main(void) {
  print_whole_number_sums();
  print_negative_zero_sums();
  double first = sum_at_offset(5), second = sum_at_offset(0), serial = 0;
  for (int i = 0; i < MAX_COUNT; i++)
    serial += doubles[i];
  printf("repeats: %d, close: %d\n", first == second,
         fabs(first - serial) <= serial * DBL_EPSILON * MAX_COUNT);
}

// Choices made in the source: a function that stays on the CPU, and one loop
// whose sum may be reordered.
//
//   polylift-cc -O2 -Rpass=polylift -Rpass-missed=polylift source-control.c
#include <stdio.h>

enum { COUNT = 1 << 16 };

__attribute__((annotate("polylift_cpu"))) static void fill(float *terms) {
  for (int i = 0; i < COUNT; i++)
    terms[i] = 1.0F / (float)(i + 1);
}

static float sum_in_order(const float *terms) {
  float sum = 0;
  for (int i = 0; i < COUNT; i++)
    sum += terms[i];
  return sum;
}

static float sum_in_any_order(const float *terms) {
  float sum = 0;
  for (int i = 0; i < COUNT; i++) {
#pragma clang fp reassociate(on)
    sum += terms[i];
  }
  return sum;
}

int main(void) {
  static float terms[COUNT];
  fill(terms);
  printf("%.7f %.2f\n", sum_in_order(terms), sum_in_any_order(terms));
}

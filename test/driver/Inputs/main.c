#include <stdio.h>

void scale(double *values, int count);

static double values[1000];

int main(void) {
  scale(values, 1000);
  scale(values, 1000);
  printf("%g\n", values[999]);
}

// After any driver failure, and with any amount of device memory, a program
// with several regions gives the correct output or an error message.
// RUN: %clang -O2 %s -lm -o %t.baseline
// RUN: %cc -O2 %s -lm -o %t
// RUN: %sim %python %S/Inputs/failures.py %t.baseline %t
#include "Inputs/cases.h"

#include <assert.h>
#include <math.h>

// Far enough apart to lie in different blocks of device memory.
enum { COUNT = 64, SPACING = 1 << 19 };

int main(void) {
  double *a = (double *)calloc(3 * SPACING, sizeof *a);
  double *b = a + SPACING, *c = b + SPACING;
  int n = opaque(COUNT), *order = (int *)malloc(n * sizeof *order);
  for (int i = 0; i < n; i++) {
    a[i] = i % 7;
    order[i] = i * 5 % n;
  }
  for (int t = 0; t < opaque(2); t++) {
    smooth(b, a, n);
    b[0] = b[n / 2];
    for (int i = 0; i < n; i++)
      c[i] = sqrt(b[order[i]]);
    for (int i = 0; i < n; i++) {
      assert(c[i] >= 0);
      if (c[i] > 1.5)
        a[i] += c[i];
    }
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i] * b[i];
    printf("%a\n", sum);
  }
  print_hash(a, n);
  print_hash(c, n);
}

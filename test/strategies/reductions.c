// expect: offload
// RUN: %plans | FileCheck %s
#include "../hazards/case.h"

#include <math.h>

// CHECK-LABEL: plan of checksums,
// CHECK: kernel 1-D reduction
NOINLINE unsigned checksums(int n, const unsigned *a) {
  unsigned sum = 7, product = 3;
  uint64_t bits = 1;
  for (int i = 0; i < n; i++) { // must offload as points
    sum -= a[i];
    product *= a[i] | 1;
    bits ^= (uint64_t)a[i] << i % 32;
  }
  return sum ^ product ^ bits % 1000003;
}

// The triangular domain and the condition both leave gaps in the term list.
// CHECK-LABEL: plan of pair_energy,
// CHECK: kernel 2-D ordered sum
NOINLINE double pair_energy(int n, const double *x, double energy) {
  for (int i = 0; i < n; i++) // must offload as clearing, points
    for (int j = 0; j < i; j++)
      if (x[i] > x[j]) {
        energy += x[i] * x[j];
      } else {
        energy -= x[j] / 3;
        energy += 0.1;
      }
  return energy;
}

// CHECK-LABEL: plan of sum_backwards,
// CHECK: kernel 1-D ordered sum
NOINLINE double sum_backwards(int n, const double *x, double sum) {
  for (int i = n - 1; i >= 0; i--) // must offload as points
    sum += x[i];
  return sum;
}

// A NaN replaces the running maximum, and is replaced in turn.
// CHECK-LABEL: plan of nan_replacing_maximum,
// CHECK: kernel 1-D selection
NOINLINE double nan_replacing_maximum(int n, const double *x, double most) {
  for (int i = 0; i < n; i++) // must offload as points
    most = most > x[i] ? most : x[i];
  return most;
}

// As Fortran's MIN of several operands. A NaN in the middle is discarded too.
// CHECK-LABEL: plan of least_of_three,
// CHECK: kernel 1-D selection
NOINLINE double least_of_three(int n, const double *x, double least) {
  for (int i = 0; i + 2 < n; i += 3) { // must offload as points
    double a = x[i], b = x[i + 1], c = x[i + 2];
    least = least < a ? least : a;
    least = least < b ? least : b;
    least = least < c ? least : c;
  }
  return least;
}

// A NaN must not hide the operand after it. The last of equal zeros wins.
// CHECK-LABEL: plan of greater_of_two,
// CHECK: kernel 1-D selection
NOINLINE double greater_of_two(int n, const double *x, double most) {
  for (int i = 0; i + 1 < n; i += 2) { // must offload as points
    if (x[i] >= most)
      most = x[i];
    if (x[i + 1] >= most)
      most = x[i + 1];
  }
  return most;
}

// As with a Fortran argument, each update goes to memory.
// CHECK-LABEL: plan of add_twice,
// CHECK: kernel 1-D ordered sum
NOINLINE void add_twice(int n, double *restrict x, double *restrict sum) {
  for (int i = 0; i < n; i++) { // must offload as points
    *sum += x[i];
    x[i] /= 3;
    *sum += x[i];
  }
}

// Ties go to the first in program order, which differs from memory order.
// CHECK-LABEL: plan of first_peak,
// CHECK: kernel 2-D selection
NOINLINE int first_peak(int n, int m, const double *x, double most) {
  int where = -1;
  for (int i = 0; i < n; i++) // must offload as points
    for (int j = m - 1; j >= 0; j--)
      if (x[j * n + i] > most)
        most = x[j * n + i], where = i * m + j;
  return where;
}

// CHECK-LABEL: plan of last_outlier,
// CHECK: kernel 1-D selection
NOINLINE int last_outlier(int n, const double *x) {
  int where = 0;
  for (int i = 0; i < n; i++) // must offload as points
    if (x[i] > 0.95)
      where = i;
    else if (x[i] < -0.95)
      where = -i;
  return where;
}

static void show_real(double x) { printf("%a\n", isnan(x) ? 99 : x); }

static void show_chains(void) {
  const double choices[] = {-1, -0.0, 0.0, 1, NAN};
  double x[18];
  for (int round = 0; round < 60; round++) {
    for (int i = 0; i < 18; i++)
      x[i] = rnd() % 3 ? (round % 2 ? 2 : -2) : choices[rnd() % 5];
    double start = choices[rnd() % 5];
    show_real(least_of_three(opaque(18), x, start));
    show_real(greater_of_two(opaque(18), x, start));
  }
}

int main(void) {
  show_chains();
  const int sizes[][2] = {{67, 35}, {3, 343}, {1, 1}, {0, 5}};
  const double starts[] = {-0.0, 5, NAN};
  for (int size = 0; size < 4; size++) {
    int n = sizes[size][0], m = sizes[size][1];
    printf("%u\n", checksums(n * m, random_uints(n * m + 1)));
    double *x = NEW(double, (n + 1) * m);
    for (int i = 0; i < n * m; i++)
      x[i] = (int)(rnd_real() * 11) / 10.0;
    for (int start = 0; start < 3; start++) {
      show_real(pair_energy(n, x, starts[start]));
      show_real(sum_backwards(n * m, x, starts[start]));
      show_real(nan_replacing_maximum(n * m, x, starts[start]));
      printf("%d\n", first_peak(n, m, x, starts[start]));
    }
    double sum = 0.5;
    add_twice(n * m / 2, x, &sum);
    show_real(sum);
    x[n * m / 2] = NAN;
    show_real(nan_replacing_maximum(n * m, x, 5));
    printf("%d %d\n", first_peak(n, m, x, -2), last_outlier(n * m, x));
  }
}

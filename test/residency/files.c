// The time loop, its step function and its kernels are in three files, and only
// the last has a region.
// RUN: %clang -O2 %s %S/Inputs/solver.c %S/Inputs/kernels.c -o %t.baseline
//
// RUN: %cc -O2 -c %S/Inputs/solver.c -o %t.solver.o
// RUN: %cc -O2 -fPIC -c %S/Inputs/kernels.c -o %t.kernels.o
// RUN: rm -f %t.a && llvm-ar rcs %t.a %t.solver.o %t.kernels.o
// RUN: %cc -O2 %s %t.a -Wl,--gc-sections -o %t
// RUN: %check-transfers %t.baseline %t
//
// RUN: %cc -O2 -shared -fPIC %S/Inputs/solver.c %S/Inputs/kernels.c -o %t.so
// RUN: %cc -O2 %s %t.so -o %t
// RUN: %check-transfers %t.baseline %t
//
// RUN: %cc -O2 -flto %s %S/Inputs/solver.c %S/Inputs/kernels.c -o %t
// RUN: %check-transfers %t.baseline %t
//
// RUN: %cc -O2 -flto=thin %s %S/Inputs/solver.c %S/Inputs/kernels.c -o %t
// RUN: %check-transfers %t.baseline %t
#include "Inputs/cases.h"
#include "Inputs/solver.h"

static void across_files(double *a, double *b, int n, int steps) {
  struct solver solver = {a, b, n, 0};
  for (int t = 0; t < opaque(steps); t++)
    advance(&solver);
  printf("%d\n", solver.sweeps);
}

static void restricted(double *restrict a, double *restrict b, int n,
                       int steps) {
  for (int t = 0; t < opaque(steps); t++) {
    sweep(b, a, n);
    sweep(a, b, n);
    printf("%a\n", a[n / 2] + get_middle(b, n));
  }
}

int main(int argc, char **argv) {
  static const struct time_loop cases[] = {
      EXPECT_RESIDENT(across_files, 0),
      EXPECT_RESIDENT(restricted, FEW_ELEMENTS_BYTES),
  };
  return run_cases(cases, COUNT(cases), argc, argv);
}

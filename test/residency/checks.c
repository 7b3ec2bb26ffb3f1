// The result of the kernels' checks is reused, and `auto` stops trying a loop
// that keeps conflicting.
// RUN: %clang -O2 %s -o %t.baseline
// RUN: %cc -O2 %s -o %t
// DEFINE: %{run} = %sim env POLYLIFT_SIM_TRACE=1
//
// clang-format off
// With constant indices, further steps neither copy nor wait.
// RUN: %{run} POLYLIFT_OFFLOAD=always %t 3 0 2>&1 | grep -c 'DtoH\|Synchronize' > %t.few
// RUN: %{run} POLYLIFT_OFFLOAD=always %t 6 0 2>&1 | grep -c 'DtoH\|Synchronize' > %t.many
// RUN: diff %t.few %t.many
//
// A conflict in the first iterations is found before the driver is loaded.
// RUN: %t.baseline 40 1 > %t.expected
// RUN: %{run} POLYLIFT_STATS=%t.json POLYLIFT_OFFLOAD=auto %t 40 1 2> %t.trace | diff - %t.expected
// RUN: not grep cuInit %t.trace
// RUN: FileCheck %s --check-prefixes=CHECK,EARLY < %t.json
//
// Only kernels find one in the last iteration.
// RUN: %t.baseline 40 1000 > %t.expected
// RUN: %{run} POLYLIFT_STATS=%t.json POLYLIFT_OFFLOAD=auto %t 40 1000 2> %t.trace | diff - %t.expected
// RUN: grep -c cuLaunchKernel %t.trace | FileCheck %s --check-prefix=LAUNCHES
// RUN: FileCheck %s < %t.json
//
// EARLY-DAG: first iterations touch the same element
// CHECK-DAG: IterationConflict
// CHECK-DAG: SpeculationBackoff
// LAUNCHES: {{^[1-4]$}}
// clang-format on
#include "../hazards/case.h"

enum { COUNT = 1001, LENGTH = 2000 };

// The cost model counts the bounding box of the inner loops, which are long in
// the first iteration only.
NOINLINE static void update(double *a, const int *list, int n) {
  for (int i = 0; i < n; i++) {
    double value = a[list[i]];
    int k = 0;
    do {
      int l = 0;
      do
        value += 1 / (value * value + l + 3);
      while (++l < LENGTH * (1 - i - k));
    } while (++k < LENGTH * (1 - i));
    a[list[i]] = value;
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  int step_count = atoi(argv[1]), duplicate = atoi(argv[2]);
  int *list = NEW(int, COUNT);
  double *a = random_reals(COUNT);
  for (int i = 0; i < COUNT; i++)
    list[i] = opaque(i * 3 % COUNT);
  list[duplicate] = list[0];
  for (int step = 0; step < step_count; step++)
    update(a, list, opaque(COUNT));
  SHOW(a, COUNT);
}

// Each assumption of the kernels is checked at run time. If a check fails, the
// loop runs on the CPU and the statistics record the reason.
//
// RUN: %ir "%s" | %opt -passes=polylift -S | FileCheck %s
// RUN: %check-program "%s" -O2
// RUN: FileCheck %s --check-prefix=REASON < %t.always.json
// RUN: %stats %t.always.json 'launches == 4'
#include "../hazards/case.h"

#include <fenv.h>

// REASON-DAG: overlap
NOINLINE void add_one(int n, unsigned *to, const unsigned *from) {
  for (int i = 0; i < n; i++)
    to[i] = from[i] + 1;
}

// 1 is POLYLIFT_INDEX_MAY_WRAP.
// CHECK-DAG: @polylift_record_guard_failure_abi_v2(ptr @{{.*}}, i32 1)
// REASON-DAG: a counter or subscript may wrap around
NOINLINE void read_ring(int n, unsigned *to, const unsigned *ring) {
  uint8_t index = 100;
  for (int i = 0; i < n; i++)
    to[i] = ring[index++];
}

// REASON-DAG: different subscripts of 'rows' name the same bytes
NOINLINE void number_rows(int n, int stride, unsigned *rows) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      rows[i * stride + j] = i;
}

// REASON-DAG: floating-point
NOINLINE void divide(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] /= 3;
}

int main(void) {
  unsigned *a = random_uints(600);
  double *x = random_reals(100);
  for (int fails = 0; fails <= opaque(1); fails++) {
    add_one(100, a + (fails ? 1 : 100), a);
    SHOW(a, 600);
    read_ring(fails ? 200 : 100, a + 300, a);
    SHOW(a, 600);
    number_rows(20, fails ? 19 : 20, a);
    SHOW(a, 600);
    fesetround(fails ? FE_UPWARD : FE_TONEAREST);
    divide(100, x);
    SHOW(x, 100);
  }
}

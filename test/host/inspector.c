// An inspector executes only its slice of the nest, unless the nest can exit
// early.
// RUN: %cc -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=SLICED
// RUN: %cc -O2 -S -emit-llvm -DSTOPS %s -o - | FileCheck %s --check-prefix=WHOLE
#include <stdlib.h>

// SLICED: define {{.*}} @polylift.inspect({{.*}}, i64 {{[^,]*}}[[SLICE:%[0-9]+]], i64
// SLICED: mul {{.*}}[[SLICE]]{{$|,}}
// WHOLE: define {{.*}} @polylift.inspect({{.*}}, i64 {{[^,]*}}[[SLICE:%[0-9]+]], i64
// WHOLE: icmp {{eq|ne}} i64 [[SLICE]], 0
void multiply(int rows, const int *start, const int *column, double *const *x,
              double *y) {
  for (int i = 0; i < rows; i++) {
    double sum = 0;
#ifdef STOPS
    if (start[i] < 0)
      abort();
#endif
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += x[column[k]][0];
    y[i] = sum;
  }
}

// A sum keeps its order unless the program's flags allow reassociation.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=plan 2>&1 | FileCheck %s --check-prefixes=CHECK,STRICT
// RUN: %ir "%s" -ffast-math | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=plan 2>&1 | FileCheck %s --check-prefixes=CHECK,FAST

// CHECK-LABEL: plan of real_sum,
// STRICT-NEXT: kernel 1-D ordered sum
// FAST-NEXT: kernel 1-D reduction
double real_sum(int n, const double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

// STRICT-NOT: plan of real_product,
// FAST-LABEL: plan of real_product,
// FAST-NEXT: kernel 1-D reduction
double real_product(int n, const double *a) {
  double product = 1;
  for (int i = 0; i < n; i++)
    product *= a[i];
  return product;
}

// CHECK-LABEL: plan of integer_sum,
// CHECK-NEXT: kernel 2-D reduction
long integer_sum(int n, int a[][n]) {
  long sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sum += a[i][j];
  return sum;
}

// CHECK-LABEL: plan of last_zero,
// CHECK-NEXT: kernel 1-D selection
int last_zero(int n, const int *a) {
  int where = -1;
  for (int i = 0; i < n; i++)
    if (a[i] == 0)
      where = i;
  return where;
}

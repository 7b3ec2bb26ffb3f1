// Affine conditions become domains; other conditions make a statement opaque.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=model 2>&1 | FileCheck %s

// CHECK-LABEL: model of triangle,
// CHECK: statement {{.*}} i0 < n and 0 <= i1 <= i0 }
void triangle(int n, double a[][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      a[i][j] = 0;
}

// CHECK-LABEL: model of negative_step,
// CHECK: statement {{.*}} i0 >= 0 and 3i0 < n }
// CHECK: write a {{.*}} { [i0] -> [n - 3i0] }
void negative_step(int n, double *a) {
  for (int i = n; i > 0; i -= 3)
    a[i] = 0;
}

// CHECK-LABEL: model of affine_condition,
// CHECK-NOT: opaque
// CHECK: statement {{.*}} (i0) mod 2 = 0
// CHECK-NEXT: {{^ *}}write a
void affine_condition(int n, double *a) {
  for (int i = 0; i < n; i++)
    if (i % 2 == 0)
      a[i] = 0;
}

// CHECK-LABEL: model of data_dependent_condition,
// CHECK: opaque statement
// CHECK-NEXT: {{^ *}}read b
// CHECK-NEXT: may write a {{.*}} { [i0] -> [i0] }
void data_dependent_condition(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    if (b[i] < 0)
      a[i] = 0;
}

// CHECK-LABEL: model of unknown_trip_count,
// CHECK: opaque statement {{.*}} { [i0] : 0 <= i0 < n }
// CHECK: {{^ *}}write a {{.*}} { [i0] -> [i0] }
void unknown_trip_count(int n, unsigned *a) {
  for (int i = 0; i < n; i++) {
    unsigned x = a[i];
    while (x % 3 == 1)
      x /= 2;
    a[i] = x;
  }
}

// Array dimensions are recovered. An `array` line lists strides in bytes.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=model 2>&1 | FileCheck %s

// CHECK-LABEL: model of flat,
// CHECK: array a [m] -> { [(8m)] } { [(8)] }
// CHECK: write a {{.*}} { [i0, i1] -> [i0, i1] }
void flat(int n, int m, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i * m + j] = 0;
}

// CHECK-LABEL: model of fixed_rows,
// CHECK: array a { [(9200)] } { [(4)] }
// CHECK: write a {{.*}} { [i0, i1] -> [i0, i1] }
void fixed_rows(int n, float a[][2300]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
}

// CHECK-LABEL: model of halo,
// CHECK: array a [m] -> { [(16 + 8m)] } { [(8)] }
// CHECK: read b {{.*}} { [i0, i1] -> [i0, 2 + i1] }
// CHECK: write a {{.*}} { [i0, i1] -> [1 + i0, 1 + i1] }
void halo(int n, int m, double *a, const double *b) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++)
      a[i * (m + 2) + j] = b[(i - 1) * (m + 2) + j + 1];
}

// The subscripts are [i, m - 1], not [i + 1, -1].
// CHECK-LABEL: model of last_column,
// CHECK: read a {{.*}} { [i0, i1] -> [i0, -1 + m] }
void last_column(int n, int m, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m - 1; j++)
      a[i * m + j] = a[i * m + m - 1];
}

struct particle {
  float x, y, mass;
};
// CHECK-LABEL: model of struct_fields,
// CHECK: array p { [(12)] } { [(4)] }
// CHECK: read p {{.*}} { [i0] -> [i0, 2] }
// CHECK: write p {{.*}} { [i0] -> [i0, 1] }
void struct_fields(int n, struct particle *p) {
  for (int i = 0; i < n; i++)
    p[i].y = p[i].mass;
}

// The guard checks that the step divides the distance to `end`.
// CHECK-LABEL: model of pointer_induction,
// CHECK: 4i0 < end - p
// CHECK: write p {{.*}} { [i0] -> [i0] }
// CHECK: {{[1-9]}} range checks
void pointer_induction(int *p, int *end) {
  for (; p != end; p++)
    *p = 1;
}

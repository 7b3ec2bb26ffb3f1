// Addresses that are not affine in the loop's counters and arguments.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=model 2>&1 | FileCheck %s

// CHECK-LABEL: model of gather,
// CHECK: may read x {{.*}} inspected
// CHECK: {{^ *}}write y {{.*}} { [i0] -> [i0] }{{$}}
void gather(int n, double *y, const double *x, const int *index) {
  for (int i = 0; i < n; i++)
    y[i] = x[index[i]];
}

// CHECK-LABEL: model of row_pointers,
// CHECK: read rows {{.*}} { [i0, i1] -> [i0] }
// CHECK: write rows[] {{.*}} { [i0, i1] -> [i0, i1] } inspected
void row_pointers(int n, double **rows) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      rows[i][j] = 0;
}

// CHECK-LABEL: model of histogram,
// CHECK: update bins {{.*}} inspected
void histogram(int n, int *bins, const int *index) {
  for (int i = 0; i < n; i++)
    bins[index[i]]++;
}

struct vector {
  int size;
  double *data;
};
// CHECK-LABEL: model of loaded_bound,
// CHECK: write data {{.*}} { [i0] -> [i0] }{{$}}
// CHECK: 2 preloads
void loaded_bound(struct vector *v) {
  for (int i = 0; i < v->size; i++)
    v->data[i] = 0;
}

static double square(const double *x) { return *x * *x; }
// CHECK-LABEL: model of inlined_callee,
// CHECK: read a {{.*}} { [i0] -> [i0] }
// CHECK: write a {{.*}} { [i0] -> [i0] }
void inlined_callee(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = square(&a[i]);
}

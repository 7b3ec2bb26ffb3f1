// Values that pass between statements: reductions, and private copies.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=model 2>&1 | FileCheck %s

// CHECK-LABEL: model of carried_sum,
// CHECK: scalar sum
// CHECK: reduce read sum
// CHECK: reduce write sum
double carried_sum(int n, const double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

// CHECK-LABEL: model of private_sum,
// CHECK: temporary sum
// CHECK: reduce write sum {{.*}} { [i0, i1] -> [i0, 0] }
void private_sum(int n, double *y, double a[][n]) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i][j];
    y[i] = sum;
  }
}

// The last iteration's copy is stored to the program's array.
// CHECK-LABEL: model of work_array,
// CHECK: temporary work
// CHECK: write work {{.*}} { [i0, i1] -> [i0, i1] }
// CHECK: statement {{.*}} { [-1 + n, i1] :
// CHECK: write work {{.*}} { [i0, i1] -> [i1] }
void work_array(int n, double a[][n], double *work) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      work[j] = a[i][j];
    for (int j = 0; j < n; j++)
      a[i][j] = work[n - 1 - j];
  }
}

// CHECK-LABEL: model of arg_max,
// CHECK-DAG: reduce write maximum
// CHECK-DAG: reduce write index
int arg_max(int n, const float *a) {
  float maximum = 0;
  int index = -1;
  for (int i = 0; i < n; i++)
    if (a[i] > maximum)
      maximum = a[i], index = i;
  return index;
}

// CHECK-LABEL: model of non_reduction_recurrence,
// CHECK-NOT: reduce
// CHECK: {{^ *}}write value
double non_reduction_recurrence(int n, const double *a) {
  double value = 0;
  for (int i = 0; i < n; i++)
    value = value / 2 + a[i];
  return value;
}

// The remark for a rejected loop gives the reason with source-level names.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -pass-remarks=polylift -pass-remarks-missed=polylift 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:

void recurrence(int n, double *a) {
  // CHECK: remark: {{.*}}missed.c:[[@LINE+3]]:3: loop stays on the CPU:
  // CHECK-SAME: missed.c:[[@LINE+3]]:
  // CHECK-SAME: `a[i-1]` reads what an earlier iteration wrote
  for (int i = 1; i < n; i++)
    a[i] = a[i - 1] / 2;
}

double horner(int n, const double *a, double x) {
  double value = 0;
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3:
  // CHECK-SAME: `value` carries a value from each iteration to the next
  for (int i = 0; i < n; i++)
    value = value * x + a[i];
  return value;
}

void scatter(int n, double *a, const int *to) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    a[to[i]] = a[to[i]] / 2 + 1;
}

void scatter_twice(int n, double *a, double *b, const int *to) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++) {
    double root = 1;
    if (a[i] > 0)
      root = 1 / __builtin_sqrt(a[i]);
    b[to[i]] = root;
  }
}

int search(int n, int *a) {
  int i = 0;
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3:
  // CHECK-SAME: missed.c:[[@LINE+2]]: the loop can end early
  for (; i < n; i++)
    if ((a[i + 1] += a[i] / 2) == 0)
      break;
  return i;
}

void until_zero(char *text) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3:
  // CHECK-SAME: the number of iterations is not known when the loop starts
  for (; *text; text++)
    *text |= 32;
}

double external_function(double);

void unknown_call(int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3:
  // CHECK-SAME: calls `external_function`, which is not defined in this file
  for (int i = 0; i < n; i++)
    a[i] = external_function(a[i]);
}

void shift_rows(int n, double **rows) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} calls `memmove`, which cannot
  for (int i = 0; i < n; i++)
    __builtin_memmove(rows[i], rows[i] + 1, n);
}

void indirect_call(int n, double *a, double (*f)(double)) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} through a function pointer
  for (int i = 0; i < n; i++)
    a[i] = f(a[i]);
}

void wide_type(int n, long double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} a type that a GPU lacks
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}

void device_register(int n, volatile int *a) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} a volatile or atomic access
  for (int i = 0; i < n; i++)
    a[i] = 0;
}

void tiny(double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} too little to be worth a launch
  for (int i = 0; i < 3; i++)
    a[i] = 0;
}

__attribute__((annotate("polylift_cpu"))) void marked(int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:3: {{.*}} is marked `polylift_cpu`
  for (int i = 0; i < n; i++)
    a[i] = 0;
}

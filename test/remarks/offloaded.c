// Every nest gets one remark, at its line.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -pass-remarks=polylift -pass-remarks-missed=polylift 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:

void scale(int n, double a[][n]) {
  // CHECK: remark: {{.*}}offloaded.c:[[@LINE+1]]:3: offloaded as 1 kernel (2-D)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] *= 2;
}

void row_by_row(int n, double a[][n]) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3:
  // CHECK-SAME: offloaded as 1 kernel (1-D) in a sequential loop
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n - 1; j++)
      a[i][j] = a[i - 1][j - 1] + a[i - 1][j + 1];
}

void report(double);

void sum_and_report(int steps, int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3: outer loop stays on the CPU:
  // CHECK-SAME: offloaded.c:[[@LINE+7]]: the loop calls `report`
  for (int t = 0; t < steps; t++) {
    double sum = 0;
    // CHECK: remark: {{.*}}:[[@LINE+1]]:5: offloaded as {{.*}} ordered sum)
    for (int i = 0; i < n; i++)
      sum += a[i];
    // The remark names this line.
    report(sum);
  }
}

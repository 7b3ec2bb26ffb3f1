// A worksharing loop is offloaded as one region, not once per thread.
//
// RUN: %ir "%s" -fopenmp | %opt -passes=polylift -disable-output \
// RUN:   -pass-remarks=polylift -pass-remarks-missed=polylift 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:

void worksharing_loop(int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+1]]:1: offloaded as 1 kernel (1-D)
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}

void critical_section(int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:1: parallel region stays on the CPU:
  // CHECK-SAME: it uses OpenMP's `critical`
#pragma omp parallel for
  for (int i = 1; i < n; i++) {
#pragma omp critical
    a[0] += a[i];
  }
}

__attribute__((annotate("polylift_cpu"))) void marked(int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+2]]:1: parallel region stays on the CPU:
  // CHECK-SAME: [MarkedCpuOnly]
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}

void time_loop(int steps, int n, double *a) {
  // CHECK: remark: {{.*}}:[[@LINE+4]]:1: offloaded as 1 kernel (1-D)
  // CHECK: remark: {{.*}}:[[@LINE+2]]:3: loop stays on the CPU:
  // CHECK-SAME: it contains a parallel region{{.*}} [ContainsParallelRegion]
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      a[i] += step;
  }
}

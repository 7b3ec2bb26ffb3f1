// Synchronisation between threads of different blocks.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output
// RUN: cat %t.ptx/steps_*.ptx | FileCheck %s --check-prefix=BARRIER
// RUN: cat %t.ptx/total_*.ptx | FileCheck %s --check-prefix=REDUCTION
// RUN: cat %t.ptx/histogram_*.ptx | FileCheck %s --check-prefix=ATOMIC

// A persistent loop reads what other blocks wrote, so not through the
// read-only cache.
// BARRIER: .entry steps_line{{[0-9]+}}_0(
// BARRIER-NOT: ld.global.nc
// BARRIER-DAG: fence.acq_rel.gpu
// BARRIER-DAG: atom.
// BARRIER-DAG: ld.acquire.gpu
// BARRIER-NOT: ld.global.nc
// BARRIER: .entry
void steps(int n, double a[][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n - 1; j++)
      a[i][j] = a[i - 1][j - 1] + a[i - 1][j + 1];
}

// Even a sum in any order has one fixed order, so that runs repeat.
// REDUCTION-NOT: {{(atom|red)\..*f64}}
// REDUCTION: fence.acq_rel.gpu
// REDUCTION-NOT: {{(atom|red)\..*f64}}
double total(int n, const double *a) {
#pragma clang fp reassociate(on)
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}

// ATOMIC: {{(atom|red)\..*add\.u32}}
void histogram(int n, int *bins, const int *index) {
  for (int i = 0; i < n; i++)
    bins[index[i]] += 2;
}

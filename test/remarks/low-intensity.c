// Integer loops of low arithmetic intensity are not offloaded in a large module
// that has little array arithmetic.
//
// DEFINE: %{remarks} = %opt -passes='function(sroa),polylift' -disable-output \
// DEFINE:   -pass-remarks=polylift -pass-remarks-missed=polylift
// RUN: %ir "%s" | %{remarks} 2>&1 | FileCheck %s --check-prefixes=CHECK,SKIPPED
// RUN: %ir "%s" | %{remarks} -polylift-all-loops 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OFFLOADED
// RUN: %ir "%s" -DNUMERICAL | %{remarks} 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OFFLOADED

void copy(int n, int *to, const int *from) {
  // SKIPPED: :[[@LINE+3]]:3: {{.*}} low arithmetic intensity
  // SKIPPED-SAME: -polylift-all-loops
  // OFFLOADED: :[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    to[i] = from[i];
}

void copy_doubles(int n, double *to, const double *from) {
  // CHECK: :[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    to[i] = from[i];
}

void histogram(int n, int *bins, const unsigned char *values) {
  // SKIPPED: :[[@LINE+2]]:3: {{.*}} low arithmetic intensity
  // OFFLOADED: :[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    bins[values[i]]++;
}

void fill_table(int n, int products[][n]) {
  // CHECK: :[[@LINE+1]]:3: offloaded
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      products[i][j] = i * j;
}

#ifdef NUMERICAL
typedef double number;
#else
typedef int number;
#endif
#define TIMES8(X) X X X X X X X X
number next(number);
number pad_module(number x) { TIMES8(TIMES8(TIMES8(x += next(x);))) return x; }

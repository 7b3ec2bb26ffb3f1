// Diagnostics name a function without its return type and parameters.
//
// RUN: %ir "%s" | %opt -passes=polylift -disable-output \
// RUN:   -polylift-dump=model -pass-remarks-missed=polylift 2>&1 | FileCheck %s

// CHECK-DAG: model of (anonymous namespace)::clear, line
namespace {
void clear(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = 0;
}
} // namespace
auto clear_pointer = clear;

// CHECK-DAG: model of fill<float>, line
template <typename T> void fill(int n, T *a) {
  for (int i = 0; i < n; i++)
    a[i] = 1;
}
template void fill(int, float *);

// CHECK-DAG: calls `Generator::operator()`, which is not defined
struct Generator {
  double operator()(int);
};
void generate(int n, double *a, Generator &generator) {
  for (int i = 0; i < n; i++)
    a[i] = generator(i);
}

// CHECK-DAG: write grid::values
namespace grid {
double values[1000];
void reset() {
  for (double &value : values)
    value = 0;
}
} // namespace grid

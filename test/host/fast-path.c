// A short loop costs one comparison: no stack frame, no saved registers, and no
// loss of inlining.
//
// RUN: %cc -O2 --target=x86_64-linux-gnu -S "%s" -o - | FileCheck %s
// RUN: %check-program "%s" -O2 -g
// expect: offload

// CHECK-LABEL: {{^}}axpy:
// CHECK-NOT:     {{push|%rsp|call}}
// CHECK:         polylift_min_work_threshold
// CHECK-NEXT:    cmpl {{.*}}, %edi
// CHECK-NEXT:    {{jge|jl}}
// CHECK-NOT:     {{push|%rsp|call}}
// CHECK:         .size axpy,
void axpy(int n, double a, const double *x, double *y) {
  for (int i = 0; i < n; i++) // must offload
    y[i] += a * x[i];
}

// CHECK-LABEL: {{^}}caller:
// CHECK-NOT:     {{(call|jmp).*axpy}}
// CHECK:         .size caller,
void caller(int n, const double *x, double *y) { axpy(n, 2, x, y); }

// Side effects before the guard must not be repeated.
int calls;
__attribute__((noinline)) double counted_sum(int n, const double *x) {
  double sum = ++calls;
  for (int i = 0; i < n; i++) // must offload
    sum += x[i];
  return sum;
}

int printf(const char *, ...);

int main(void) {
  static double x[100] = {1, 2}, y[100];
  void (*volatile add)(int, double, const double *, double *) = axpy;
  volatile int n = 100;
  add(n, 3, x, y);
  printf("%g\n", counted_sum(n, y));
}

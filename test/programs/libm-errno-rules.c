// Compares errno after an offloaded loop with that of the baseline.
// modes: always
#include <errno.h>
#include <math.h>
#include <stdio.h>
enum { N = 64 };
double x[N], y[N], z[N];
float xf[N], yf[N], zf[N];
static const double values[] = {
    0,     -1,    1,      2,    -2.5, 1e-310, 1e-300,   1e-40,     1e-30, 1e30,
    1e300, -1e30, -103.5, -745, 27.1, 10.02,  INFINITY, -INFINITY, NAN};
enum { COUNT = sizeof values / sizeof *values };
#define DEFINE(name, statement)                                                \
  __attribute__((noinline)) static void run_##name(int n) {                    \
    for (int i = 0; i < n; i++)                                                \
      statement;                                                               \
  }
#define UNARY(g) DEFINE(g, z[i] = g(x[i])) DEFINE(g##f32, zf[i] = g##f(xf[i]))
#define BINARY(g)                                                              \
  DEFINE(g, z[i] = g(x[i], y[i])) DEFINE(g##f32, zf[i] = g##f(xf[i], yf[i]))
// clang-format off
#define ALL(U, B)                                                              \
  U(sin) U(tan) U(acosh) U(atanh) U(log) U(log1p) U(expm1) U(erf) U(erfc)      \
  U(tgamma) U(exp) U(exp2) U(sinh) B(atan2) B(pow) B(hypot) B(fmod) B(remainder)
// clang-format on
ALL(UNARY, BINARY)
DEFINE(square, z[i] = pow(x[i], 2.0))
__attribute__((noinline, optnone)) static void
check_function(const char *name, void (*run)(int), int y_count) {
  for (int a = 0; a < COUNT; a++)
    for (int b = 0; b < y_count; b++) {
      for (int i = 0; i < N; i++)
        xf[i] = x[i] = values[a], yf[i] = y[i] = values[b];
      errno = 0;
      run(N);
      int error_number = errno;
      printf("%s(%g, %g) errno %d\n", name, values[a], values[b], error_number);
    }
}
#define CHECK1(f)                                                              \
  check_function(#f, run_##f, 1);                                              \
  check_function(#f "f", run_##f##f32, 1);
#define CHECK2(f)                                                              \
  check_function(#f, run_##f, COUNT);                                          \
  check_function(#f "f", run_##f##f32, COUNT);
int main(void) { ALL(CHECK1, CHECK2) check_function("square", run_square, 1); }

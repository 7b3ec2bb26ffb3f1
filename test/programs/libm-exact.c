// Evaluates nine libm functions in double and float at 20,000 arguments; one
// result selects a table index.
#include "../hazards/case.h"
#include <math.h>

enum { FUNCTION_COUNT = 9, TABLE_SIZE = 256 };
static const char *const names[FUNCTION_COUNT] = {
    "exp", "log", "pow", "sin", "cos", "tanh", "atan2", "cbrt", "erf"};

NOINLINE static void evaluate_doubles(double *out, int *histogram,
                                      const double *x, const double *y, int n) {
  for (int i = 0; i < n; i++) { // must offload
    double magnitude = fabs(x[i]) + 1e-9, sine = sin(x[i]);
    out[0 * n + i] = exp(y[i] * 30), out[1 * n + i] = log(magnitude),
                out[2 * n + i] = pow(magnitude, y[i]);
    out[3 * n + i] = sine, out[4 * n + i] = cos(x[i]),
                out[5 * n + i] = tanh(y[i]);
    out[6 * n + i] = atan2(y[i], x[i]), out[7 * n + i] = cbrt(x[i]),
                out[8 * n + i] = erf(y[i]);
    histogram[(int)((sine + 1) * 127.5)]++;
  }
}

NOINLINE static void evaluate_floats(float *out, const double *x,
                                     const double *y, int n) {
  for (int i = 0; i < n; i++) { // must offload
    float u = (float)x[i], v = (float)y[i], magnitude = fabsf(u) + 1e-6f;
    out[0 * n + i] = expf(v * 15), out[1 * n + i] = logf(magnitude),
                out[2 * n + i] = powf(magnitude, v);
    out[3 * n + i] = sinf(u), out[4 * n + i] = cosf(u),
                out[5 * n + i] = tanhf(v);
    out[6 * n + i] = atan2f(v, u), out[7 * n + i] = cbrtf(u),
                out[8 * n + i] = erff(v);
  }
}

int main(void) {
  int n = opaque(20000), histogram[TABLE_SIZE] = {0};
  double *x = random_reals(n), *y = random_reals(n),
         *doubles = NEW(double, FUNCTION_COUNT *n);
  float *floats = NEW(float, FUNCTION_COUNT *n);
  // The magnitude of x is up to 2^20, and that of y up to 4.
  for (int i = 0; i < n; i++) {
    x[i] = ldexp(x[i], (int)(rnd() % 36) - 15);
    y[i] = ldexp(y[i], (int)(rnd() % 8) - 5);
  }
  evaluate_doubles(doubles, histogram, x, y, n);
  evaluate_floats(floats, x, y, n);
  for (int f = 0; f < FUNCTION_COUNT; f++) {
    show(names[f], doubles + f * n, n * sizeof(double));
    show(names[f], floats + f * n, n * sizeof(float));
  }
  SHOW(histogram, TABLE_SIZE);
  free(x), free(y), free(doubles), free(floats);
}

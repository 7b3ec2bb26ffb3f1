// Inlining and unswitching make an operand of pow constant after the kernels
// are compiled. LLVM then rewrites the call, which changes its rounding.
//
// expect: offload
#include "../hazards/case.h"
#include <math.h>

struct gas {
  double gamma;
};

void raise_to_real(int n, double *out, const double *a, double exponent) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(a[i], exponent);
}

void raise_to_integer(int n, double *out, const double *a, int exponent) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(a[i], exponent);
}

void raise_base(int n, double *out, const double *a, double base) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(base, a[i]);
}

void raise_to_member(int n, double *out, const double *a, struct gas gas) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(a[i], gas.gamma - 1);
}

void raise_to_choice(int n, double *out, const double *a, int is_square) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = pow(a[i], is_square ? 2.0 : 0.3);
}

// The baseline unrolls the inner loop, and multiplies for k = 2.
NOINLINE void sum_powers(int n, double *out, const double *a, double sign) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = -5; k <= 2; k++)
      sum += pow(a[i] + 3, k);
    out[i] = sign * sum;
  }
}

int main(void) {
  int n = opaque(6007);
  double *a = random_reals(n), *out = NEW(double, n);
  for (int i = 0; i < n; i++)
    a[i] = fabs(a[i]) * 7;
#define CHECK_CALL(function, operand) function(n, out, a, operand), SHOW(out, n)
  CHECK_CALL(raise_to_real, -1);
  CHECK_CALL(raise_to_real, 0.5);
  CHECK_CALL(raise_to_real, 2);
  CHECK_CALL(raise_to_integer, -1);
  CHECK_CALL(raise_to_integer, 2);
  CHECK_CALL(raise_base, 8);
  CHECK_CALL(raise_base, 0.5);
  CHECK_CALL(raise_base, opaque(2));
  CHECK_CALL(raise_to_member, (struct gas){3});
  CHECK_CALL(raise_to_choice, opaque(1));
  CHECK_CALL(raise_to_choice, opaque(0));
  CHECK_CALL(sum_powers, 1);
}

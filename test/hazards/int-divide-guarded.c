// expect: offload
// A division runs only where a test has shown its divisor is not zero, so it
// cannot be hoisted.
#include "case.h"

NOINLINE static void divide(int *out, const int *num, const int *den, int total,
                            int parts, int n) {
  for (int i = 0; i < n; i++) { // must offload
    int value = -1;
    if (den[i] != 0)
      value = num[i] / den[i] + num[i] % den[i];
    if (parts != 0)
      value += total / parts;
    out[i] = value;
  }
}

int main(void) {
  int n = opaque(40009);
  int *num = NEW(int, n), *den = NEW(int, n), *out = NEW(int, n);
  for (int i = 0; i < n; i++) {
    num[i] = (int)(rnd() % 2000001) - 1000000;
    den[i] = (int)(rnd() % 9) - 4;
  }
  divide(out, num, den, opaque(1000), opaque(-7), n);
  SHOW(out, n);
  divide(out, num, den, opaque(1000), opaque(0), n);
  SHOW(out, n);
  free(num), free(den), free(out);
}

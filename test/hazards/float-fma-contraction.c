// expect: offload
// A product feeding a sum must be rounded as the host rounds it, not fused into
// one instruction.
#include "case.h"

int main(void) {
  int n = opaque(30011);
  double *a = random_reals(n), *b = random_reals(n), *c = random_reals(n);
  double *same_statement = NEW(double, n);
  float *two_statements = NEW(float, n);

  for (int i = 0; i < n; i++) // must offload
    same_statement[i] = a[i] * b[i] + c[i];

  for (int i = 0; i < n; i++) { // must offload
    float product = (float)a[i] * (float)b[i];
    two_statements[i] = product - (float)c[i];
  }
  SHOW(same_statement, n);
  SHOW(two_statements, n);
  free(a), free(b), free(c), free(same_statement), free(two_statements);
}

// expect: cpu
// The loops need the extra precision of long double, a type the device does not
// have.
#include "case.h"

int main(void) {
  int n = opaque(20011);
  double *a = random_reals(n), *b = random_reals(n), *residue = NEW(double, n);
  long double *wide = NEW(long double, n);

  // Only the temporary is wide here; the arrays are ordinary doubles.
  for (int i = 0; i < n; i++) {
    long double third = a[i] / 3.0L;
    residue[i] = (double)(third - (double)third);
  }
  SHOW(residue, n);

  // A long double has padding bytes, so its low bits are hashed as a double.
  for (int i = 0; i < n; i++)
    wide[i] = (long double)a[i] * b[i];
  for (int i = 0; i < n; i++)
    residue[i] = (double)(wide[i] - (double)wide[i]);
  SHOW(residue, n);
  free(a), free(b), free(residue), free(wide);
}

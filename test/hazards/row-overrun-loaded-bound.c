// An inner loop whose bound comes from memory runs into the next row.
#include "case.h"

NOINLINE static void update_rows(double *a, const int *lengths, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < lengths[i]; j++)
      a[i * n + j] = a[i * n + j] * 0.5 + i;
}

int main(void) {
  int n = opaque(300), *lengths = NEW(int, n);
  for (int i = 0; i < n; i++)
    lengths[i] = rnd() % (2 * n);
  double *a = random_reals(n * (n + 1));
  update_rows(a, lengths, n);
  SHOW(a, n * (n + 1));
}

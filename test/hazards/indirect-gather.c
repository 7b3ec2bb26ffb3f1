// expect: offload
// The range a gather reads depends on its indices, which are negative as well
// as positive.
#include "case.h"

NOINLINE static void gather(unsigned *out, const unsigned *centre,
                            const int *index, int n) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = centre[index[i]] + i;
}

int main(void) {
  int n = opaque(20011), half = opaque(50000);
  unsigned *table = random_uints(2 * half), *out = NEW(unsigned, n);
  int *index = NEW(int, n);
  for (int i = 0; i < n; i++)
    index[i] = (int)(rnd() % 2000) - 1000;

  gather(out, table + half, index, n);
  SHOW(out, n);

  // The same pointers now reach both ends of the table.
  index[7] = -half;
  index[n - 7] = half - 1;
  gather(out, table + half, index, n);
  SHOW(out, n);
  free(table), free(out), free(index);
}

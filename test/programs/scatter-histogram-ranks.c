// Each iteration also reads its rank within the bin.
//
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int n = opaque(20011), counts[64] = {0};
  unsigned *a = random_uints(n);
  for (int i = 0; i < n; i++) // must offload
    a[i] = counts[a[i] % 64]++;
  SHOW(counts, 64);
  SHOW(a, n);
}

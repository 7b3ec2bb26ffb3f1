// The second call's bounds allow only the iteration that is skipped, so its
// sums have no element on the device.
//
// expect: offload
#include "../hazards/case.h"

struct table {
  float (*sums)[2], (*x)[2];
};

NOINLINE static int add_others(struct table *t, unsigned self, unsigned first,
                               unsigned end) {
  int count = 0;
  for (unsigned b = first; b < end; b++) { // must offload
    if (b == self || t->x[b][0] > 0.5f)
      continue;
    for (int m = 0; m < 2; m++)
      t->sums[self][m] += t->x[b][m];
    count++;
  }
  return count;
}

int main(void) {
  struct table t = {calloc(8, sizeof *t.sums), calloc(8, sizeof *t.x)};
  int count = add_others(&t, opaque(3), opaque(4), opaque(8));
  count += add_others(&t, opaque(3), opaque(3), opaque(4));
  show_hash("count", count);
  SHOW(t.sums, 8);
}

// expect: offload
// An array is freed right after a loop wrote it, and its device copy must not
// reach the next owner of the address.
#include "case.h"

NOINLINE static void churn(unsigned *scratch, unsigned *total, int n) {
  for (int i = 0; i < n; i++) { // must offload
    scratch[i] = scratch[i] * 5 + 1;
    total[i] += scratch[i];
  }
}

int main(void) {
  int most = opaque(100003);
  unsigned *total = random_uints(most);
  // Large blocks are usually unmapped by free; small ones are handed out again.
  int sizes[] = {100003, 9001, 9001, 4001, 12007};

  for (int k = 0; k < 5; k++) {
    int n = opaque(sizes[k]);
    unsigned *scratch = random_uints(n);
    churn(scratch, total, n);
    free(scratch);
    unsigned *zeros = non_null(calloc(n, sizeof *zeros));
    churn(zeros, total, n);
    free(zeros);
  }
  SHOW(total, most);
  free(total);
}

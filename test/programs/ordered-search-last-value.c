// A value that every iteration assigns is that of the iteration that exits.
//
// expect: offload
#include "../hazards/case.h"

NOINLINE static void search_backwards(uint64_t *out, const uint64_t *first,
                                      const uint64_t *second, int n) {
  uint64_t key = first[opaque(n * 2 / 5)], last = 2;
  long found = -1;
  for (int i = n - 1; i >= 0; i--) {
    last = second[i];
    if (first[i] == key || second[i] == key) {
      found = i;
      break;
    }
    out[i] += first[i] * second[i];
  }
  show_hash("found", found);
  show_hash("last", last);
}

int main(void) {
  int n = opaque(257);
  uint64_t *data = NEW(uint64_t, 3 * n);
  for (int i = 0; i < 3 * n; i++) // must offload
    data[i] = 7919 * (uint64_t)i;
  search_backwards(data, data + n, data + 2 * n, n);
  SHOW(data, n);
}

// expect: cpu
// Neighbouring elements of std::vector<bool> share a word, so
// independent-looking stores collide.
#include "case.h"
#include <vector>

int main() {
  size_t n = opaque(60013);
  unsigned *values = random_uints(n), limit = opaque(0x60000000);
  std::vector<bool> small(n);

  for (size_t i = 0; i < n; i++)
    small[i] = values[i] < limit;

  uint64_t hash = FNV_START;
  for (size_t i = 0; i < n; i++) {
    unsigned char bit = small[i];
    hash = fnv(hash, &bit, 1);
  }
  show_hash("small", hash);
  free(values);
}

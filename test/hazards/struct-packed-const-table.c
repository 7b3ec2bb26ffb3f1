// expect: offload
// The loop reads misaligned fields of packed records from a const table larger
// than 64 KiB.
#include "case.h"

struct __attribute__((packed)) record {
  uint8_t tag;
  uint64_t key;
  uint32_t weight;
};

#define R1(k) {(k) % 251, (k) * 0x9e3779b97f4a7c15u, (k) * 40503u}
#define R4(k) R1(k), R1(k + 1), R1(k + 2), R1(k + 3)
#define R16(k) R4(k), R4(k + 4), R4(k + 8), R4(k + 12)
#define R64(k) R16(k), R16(k + 16), R16(k + 32), R16(k + 48)
#define R256(k) R64(k), R64(k + 64), R64(k + 128), R64(k + 192)
#define R1024(k) R256(k), R256(k + 256), R256(k + 512), R256(k + 768)
static const struct record table[] = {R1024(0),    R1024(1024), R1024(2048),
                                      R1024(3072), R1024(4096), R1024(5120)};
_Static_assert(sizeof table > 65536, "the table must not fit in 64 KiB");

int main(void) {
  int n = opaque(sizeof table / sizeof *table);
  uint64_t *out = NEW(uint64_t, n);
  for (int i = 0; i < n; i++) // must offload
    out[i] = table[i].key * table[i].tag + table[i].weight;
  SHOW(out, n);
  free(out);
}

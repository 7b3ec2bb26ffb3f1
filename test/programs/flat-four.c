// Four dimensions in size_t, transposed.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void turn(unsigned *out, const unsigned *in, size_t a, size_t b,
                          size_t c, size_t d) {
  for (size_t i = 0; i < a; i++) // must offload
    for (size_t j = 0; j < b; j++)
      for (size_t k = 0; k < c; k++)
        for (size_t l = 0; l < d; l++) {
          size_t at = 1 + l + d * (k + c * (j + b * i));
          out[at] = in[((l * c + k) * b + j) * a + i];
#ifdef NEAR_MISS
          out[at] ^= out[at - 1] * 3;
#endif
        }
}

int main(void) {
  size_t size = 3 * 5 * 7 * 11;
  unsigned *out = random_uints(size + 1);
  turn(out, random_uints(size), opaque(3), opaque(5), opaque(7), opaque(11));
  SHOW(out, size + 1);
}

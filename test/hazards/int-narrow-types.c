// expect: offload
// Arithmetic on char and short must promote, extend and truncate exactly as on
// the host.
#include "case.h"

int main(void) {
  int n = opaque(50021);
  char *plain = NEW(char, n);
  unsigned char *bytes = NEW(unsigned char, n);
  short *halves = NEW(short, n);
  for (int i = 0; i < n; i++) {
    plain[i] = (char)rnd();
    bytes[i] = (unsigned char)rnd();
    halves[i] = (short)rnd();
  }
  signed char bias = (signed char)opaque(-77);

  for (int i = 0; i < n; i++) { // must offload
    int wide = plain[i] * bytes[i] + bias;
    halves[i] = (short)(halves[i] * 3 + (wide >> 2));
    bytes[i] = (unsigned char)((bytes[i] + 200) / 2 + (plain[i] < bias));
    plain[i] = (char)(wide % 7 - plain[i] / 3);
  }
  SHOW(plain, n);
  SHOW(bytes, n);
  SHOW(halves, n);
  free(plain), free(bytes), free(halves);
}

// expect: offload
// The loop stops at a sentinel, so later elements stay unwritten and its bound
// may exceed the arrays.
#include "case.h"

NOINLINE static long convert(unsigned *out, const unsigned *in,
                             unsigned sentinel, long limit) {
  long i;
  for (i = 0; i < limit; i++) { // must offload
    if (in[i] == sentinel)
      break;
    out[i] += in[i] / 3;
  }
  return i;
}

int main(void) {
  long n = opaque(80021);
  unsigned *in = random_uints(n), *out = random_uints(n);
  in[n / 3] = in[n / 2] = 12345;
  long stops[3];
  stops[0] = convert(out, in, opaque(12345), n);
  stops[1] = convert(out, in, opaque(12345), opaque(1L << 40));
  stops[2] = convert(out, in, opaque(54321), n);
  SHOW(stops, 3);
  SHOW(out, n);
  free(in), free(out);
}

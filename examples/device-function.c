// A loop that calls a function with a second version for the GPU, which
// device-function.cu defines.
//
//   polylift-cc -O2 device-function.c \
//     -mllvm -polylift-device-source=device-function.cu
#include <stdio.h>

enum { COUNT = 1 << 16 };

// The CPU's version could as well be in another file, or in a library.
__attribute__((const)) unsigned reverse_bits(unsigned word) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++)
    reversed = reversed << 1 | (word >> bit & 1);
  return reversed;
}

int main(void) {
  static unsigned order[COUNT];
  for (unsigned i = 0; i < COUNT; i++)
    order[i] = reverse_bits(i) >> 16;
  printf("%u %u %u\n", order[1], order[6], order[COUNT - 1]);
}

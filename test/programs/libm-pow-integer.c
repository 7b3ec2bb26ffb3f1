// pow and log2 are exact when the result is representable.
#include <math.h>
#include <stdio.h>
enum { COUNT = 1 << 14 };
double base[COUNT], exponent[COUNT], size[COUNT];
int power[COUNT], level[COUNT];
int main(void) {
  for (int i = 0; i < COUNT; i++)
    base[i] = 3, exponent[i] = 1, size[i] = 8;
  int step = 0;
  do {
    for (int i = 0; i < COUNT; i++) { // must offload
      power[i] = (int)pow(base[i], exponent[i]);
      level[i] = (int)log2(size[i]);
    }
  } while (++step < 380 && power[0] > 0);
  int wrong_count = 0;
  for (int i = 0; i < COUNT; i++)
    wrong_count += (power[i] != 3) + (level[i] != 3);
  printf("pow(3,1)=%d log2(8)=%d, %d wrong\n", power[0], level[0], wrong_count);
}

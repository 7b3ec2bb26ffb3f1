// A sum and a count of some elements of a matrix.
// expect: offload
#include "../hazards/case.h"

int main(void) {
  int rows = opaque(61), columns = opaque(83);
  double *a = random_reals(rows * columns), sum = 0;
  long count = 0;
  for (int i = 0; i < rows; i++) // must offload
    for (int j = 0; j < columns; j++)
#ifdef NEAR_MISS
      if (a[count] + a[i * columns + j] > 0) {
#else
      if (a[i * columns + j] > 0) {
#endif
        sum += a[i * columns + j];
        count++;
      }
  printf("%a %ld\n", sum, count);
}

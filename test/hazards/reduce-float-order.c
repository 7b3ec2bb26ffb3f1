// expect: offload
// Rows may be summed in parallel, but reordering the terms of any one sum
// changes its bits.
#include "case.h"

int main(void) {
  long rows = opaque(509), cols = opaque(251);
  float *a = NEW(float, rows *cols), *row_sum = NEW(float, rows);
  for (long i = 0; i < rows * cols; i++) {
    float magnitude = (float)(1u << rnd() % 24);
    a[i] = (float)rnd_real() * magnitude;
  }
  for (long i = 0; i < rows; i++) { // must offload
    float sum = 0;
    for (long j = 0; j < cols; j++)
      sum += a[i * cols + j];
    row_sum[i] = sum;
  }
  SHOW(row_sum, rows);

  float total = 0;
  for (long i = 0; i < rows * cols; i++) // must offload
    total += a[i];
  SHOW(&total, 1);
  free(a), free(row_sum);
}

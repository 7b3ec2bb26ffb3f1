// Rows are copied and cleared by memcpy and memset.
// expect: offload
#include "../hazards/case.h"
#include <string.h>

NOINLINE static void move(double *out, double *in, int rows, int width) {
  for (int i = 1; i < rows; i++) { // must offload
    memcpy(&out[i * width], &in[i * width], width * sizeof *out);
    memset(&in[i * width], 0, (width - 1) * sizeof *in);
  }
}

// Each row is copied from the one before.
NOINLINE static void replicate(double *out, double *in, int rows, int width) {
  for (int i = 1; i < rows; i++) { // must offload
    memcpy(&out[i * width], &out[(i - 1) * width], width * sizeof *out);
    memset(&in[i * width], 0, width * sizeof *in);
  }
}

int main(void) {
  int rows = opaque(61), width = opaque(43);
  double *out = random_reals(rows * width), *in = random_reals(rows * width);
  move(out, in, rows, width);
  SHOW(out, rows * width);
  SHOW(in, rows * width);
  replicate(out, in, rows, width);
  SHOW(out, rows * width);
  SHOW(in, rows * width);
}

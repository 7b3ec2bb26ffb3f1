#include "fluid.h"

static void wrap(double *values, int width) {
  int stride = width + 2;
  for (int x = 1; x <= width; x++) {
    values[x] = values[width * stride + x];
    values[(width + 1) * stride + x] = values[stride + x];
  }
  for (int y = 1; y <= width; y++) {
    values[y * stride] = values[y * stride + width];
    values[y * stride + width + 1] = values[y * stride + 1];
  }
}

void wrap_halo(struct field *field) {
  wrap(field->density, field->width);
  wrap(field->momentum_x, field->width);
  wrap(field->momentum_y, field->width);
  wrap(field->energy, field->width);
}

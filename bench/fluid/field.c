// The initial state, and a summary of the final one.
#include "../support/support.h"
#include "fluid.h"

#include <stdio.h>

struct field new_blast(int width) {
  int stride = width + 2;
  size_t count = (size_t)stride * stride;
  struct field field = {
      width, allocate(count, sizeof(double)), allocate(count, sizeof(double)),
      allocate(count, sizeof(double)), allocate(count, sizeof(double))};
  for (int y = 0; y < stride; y++)
    for (int x = 0; x < stride; x++) {
      double dx = x - 0.4 * width, dy = y - 0.5 * width;
      int is_inside = dx * dx + dy * dy < 0.02 * width * width;
      field.density[y * stride + x] = is_inside ? 2 : 1;
      field.energy[y * stride + x] = is_inside ? 25 : 2.5;
    }
  return field;
}

void print_field(const struct field *field) {
  int stride = field->width + 2;
  double mass = 0, motion = 0;
  for (int y = 1; y <= field->width; y++)
    for (int x = 1; x <= field->width; x++) {
      mass += field->density[y * stride + x];
      motion += fabs(field->momentum_x[y * stride + x]);
    }
  printf("mass: %.17g\nmotion: %.17g\n", mass, motion);
}

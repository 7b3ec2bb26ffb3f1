#include "fluid.h"

double fastest_signal(const struct field *field) {
  int stride = field->width + 2;
  double fastest = 0;
#pragma omp parallel for reduction(max : fastest)
  for (int y = 1; y <= field->width; y++)
    for (int x = 1; x <= field->width; x++) {
      double speed = signal_speed(load_cell(field, y * stride + x));
      if (speed > fastest)
        fastest = speed;
    }
  return fastest;
}

void advance(struct field *next, const struct field *now, double dt) {
  int stride = now->width + 2;
#pragma omp parallel for
  for (int y = 1; y <= now->width; y++)
    for (int x = 1; x <= now->width; x++)
      store_cell(next, y * stride + x, advanced_cell(now, y * stride + x, dt));
}

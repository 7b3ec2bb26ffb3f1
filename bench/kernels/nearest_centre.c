// Each point's squared distance to the nearest of a set of centres.
#include "kernel.h"

static void kernel(int points, int centres, int dimensions, real *nearest,
                   const real *point, const real *centre) {
  for (int p = 0; p < points; p++) {
    real best = dimensions;
    for (int c = 0; c < centres; c++) {
      real distance = 0;
      for (int d = 0; d < dimensions; d++) {
        real gap = point[p * dimensions + d] - centre[c * dimensions + d];
        distance += gap * gap;
      }
      if (distance < best)
        best = distance;
    }
    nearest[p] = best;
  }
}

int main(int argc, char **argv) {
  int points = pick_size(argc, argv, 301, 50021, 500009),
      centres = pick_size(argc, argv, 7, 101, 257);
  int dimensions = pick_size(argc, argv, 5, 19, 51);
  long count = (long)points * dimensions;
  real *point = random_array(count, 1),
       *centre = random_array((long)centres * dimensions, 1),
       *nearest = random_array(points, 1);
  start_timer();
  kernel(points, centres, dimensions, nearest, point, centre);
  finish(nearest, points, 3.0 * count * centres, (double)count + points);
}

// Each body reads every position and writes its own velocity.
// expect: offload
#include "../hazards/case.h"
#include <math.h>

struct body {
  double x, y, vx, vy;
};

NOINLINE static void attract(struct body *bodies, int n) {
  for (int i = 0; i < n; i++) { // must offload
    double fx = 0, fy = 0;
    for (int j = 0; j < n; j++) {
      double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
      double inverse = 1 / sqrt(dx * dx + dy * dy + 0.01);
      fx += dx * inverse;
      fy += dy * inverse;
#ifdef NEAR_MISS
      bodies[i].x += fx * 0.001;
#endif
    }
    bodies[i].vx += fx;
    bodies[i].vy += fy;
  }
}

int main(void) {
  int n = opaque(131);
  struct body *bodies = (struct body *)random_reals(4 * n);
  attract(bodies, n);
  SHOW(bodies, n);
}

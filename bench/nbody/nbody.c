#include "nbody.h"

#include <math.h>
#include <stdlib.h>

static void accelerate(const struct body *bodies, struct vector *velocity,
                       int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) {
    struct vector pull = {0, 0, 0};
    for (int j = 0; j < count; j++) {
      double dx = bodies[j].position.x - bodies[i].position.x;
      double dy = bodies[j].position.y - bodies[i].position.y;
      double dz = bodies[j].position.z - bodies[i].position.z;
      double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
      double strength = bodies[j].mass / (squared * sqrt(squared));
      pull.x += dx * strength;
      pull.y += dy * strength;
      pull.z += dz * strength;
    }
    velocity[i].x += TIME_STEP * pull.x;
    velocity[i].y += TIME_STEP * pull.y;
    velocity[i].z += TIME_STEP * pull.z;
  }
}

static void move(struct body *bodies, const struct vector *velocity,
                 int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) {
    bodies[i].position.x += TIME_STEP * velocity[i].x;
    bodies[i].position.y += TIME_STEP * velocity[i].y;
    bodies[i].position.z += TIME_STEP * velocity[i].z;
  }
}

int main(int argc, char **argv) {
  int count = positive_argument(argc, argv, 1, 1 << 24),
      steps = positive_argument(argc, argv, 2, 1 << 24);
  struct body *bodies = random_bodies(count);
  struct vector *velocity = allocate(count, sizeof *velocity);
  // The first step is untimed, since a GPU starts up during it.
  for (int step = 0; step <= steps; step++) {
    if (step == 1)
      start_timer();
    accelerate(bodies, velocity, count);
    move(bodies, velocity, count);
  }
  stop_timer();
  print_kinetic_energy(bodies, velocity, count);
  free(bodies);
  free(velocity);
}

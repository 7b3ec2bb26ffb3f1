// Gravity between all pairs of bodies. Usage: nbody BODIES STEPS
#ifndef BENCH_NBODY_H
#define BENCH_NBODY_H

#include "../support/support.h"

#include <stdio.h>

#define SOFTENING 1e-3
#define TIME_STEP 1e-3

struct vector {
  double x, y, z;
};

struct body {
  struct vector position;
  double mass;
};

static inline struct body *random_bodies(int count) {
  struct body *bodies = (struct body *)allocate(count, sizeof *bodies);
  for (int i = 0; i < count; i++) {
    bodies[i].position.x = random_unit();
    bodies[i].position.y = random_unit();
    bodies[i].position.z = random_unit();
    bodies[i].mass = random_unit() / count;
  }
  return bodies;
}

static inline void print_kinetic_energy(const struct body *bodies,
                                        const struct vector *v, int count) {
  double energy = 0;
  for (int i = 0; i < count; i++)
    energy +=
        bodies[i].mass * (v[i].x * v[i].x + v[i].y * v[i].y + v[i].z * v[i].z);
  printf("kinetic energy: %.17g\n", energy / 2);
}

#endif

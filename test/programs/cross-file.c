// Loops that call functions of another file, which share its static variables.
// expect: offload
#include "../hazards/case.h"
#include <math.h>

struct material {
  double stiffness, damping;
};

void set_gain(double value);
double compute_force(const struct material *material, double strain);
void rotate_pair(double *first, double *second, double angle);
float raise_power(float base, float exponent);
double look_up(unsigned key);

#ifdef SECOND_FILE
static double gain = 1;
static const double table[8] = {0.1, 0.7, 1.3, 1.9, 2.3, 2.9, 3.1, 3.7};

void set_gain(double value) { gain = value; }

static double clamp_strain(double strain) { return fmin(strain, 0.75); }

double compute_force(const struct material *material, double strain) {
#ifdef NEAR_MISS
  gain += 0.001 * gain * strain;
#endif
  return gain * material->stiffness * clamp_strain(strain) + material->damping;
}

void rotate_pair(double *first, double *second, double angle) {
  double old_first = *first;
  *first = old_first * cos(angle) - *second * angle;
  *second = old_first * angle + *second;
}

float raise_power(float base, float exponent) { return powf(base, exponent); }

double look_up(unsigned key) { return table[key % 8]; }
#else
int main(void) {
  int n = opaque(4001);
  double *a = random_reals(n), *b = random_reals(n);
  struct material steel = {rnd_real(), rnd_real()};
  for (int step = 0; step < 3; step++) {
    set_gain(rnd_real());
    for (int i = 0; i < n; i++) // must offload
      a[i] = compute_force(&steel, b[i]) * look_up(i);
    SHOW(a, n);
  }
#ifndef NEAR_MISS
  for (int i = 0; i < n; i++) // must offload
    rotate_pair(&a[i], &b[i], 0.001 * i);
  SHOW(a, n), SHOW(b, n);
  // With the exponent in sight, LLVM would divide instead of calling powf.
  for (int i = 0; i < n; i++) // must offload
    a[i] = raise_power((float)b[i], -1);
  SHOW(a, n);
#endif
}
#endif

// A blast wave in a periodic box: the Euler equations in two dimensions, by
// finite volumes with Rusanov fluxes. Usage: fluid WIDTH STEPS
#ifndef BENCH_FLUID_H
#define BENCH_FLUID_H

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __CUDACC__
#define PHYSICS __device__ inline
#else
#define PHYSICS static inline
#endif

#define GAMMA 1.4
#define COURANT 0.4

enum { LARGEST_WIDTH = 20000, REPORT_EVERY = 100 };

// Width by width cells, inside a halo of one. Cells are one unit wide.
struct field {
  int width;
  double *density, *momentum_x, *momentum_y, *energy;
};

struct cell {
  double density, momentum_x, momentum_y, energy;
};

struct field new_blast(int width);
void print_field(const struct field *field);
void wrap_halo(struct field *field);
double fastest_signal(const struct field *field);
void advance(struct field *next, const struct field *now, double dt);

PHYSICS struct cell load_cell(const struct field *field, int at) {
  struct cell cell = {field->density[at], field->momentum_x[at],
                      field->momentum_y[at], field->energy[at]};
  return cell;
}

PHYSICS void store_cell(struct field *field, int at, struct cell cell) {
  field->density[at] = cell.density;
  field->momentum_x[at] = cell.momentum_x;
  field->momentum_y[at] = cell.momentum_y;
  field->energy[at] = cell.energy;
}

PHYSICS double pressure(struct cell c) {
  double kinetic = (c.momentum_x * c.momentum_x + c.momentum_y * c.momentum_y) /
                   (2 * c.density);
  return (GAMMA - 1) * (c.energy - kinetic);
}

PHYSICS double signal_speed(struct cell c) {
  return (fabs(c.momentum_x) + fabs(c.momentum_y)) / c.density +
         sqrt(GAMMA * pressure(c) / c.density);
}

PHYSICS struct cell add_scaled(struct cell a, double scale, struct cell b) {
  struct cell sum = {
      a.density + scale * b.density, a.momentum_x + scale * b.momentum_x,
      a.momentum_y + scale * b.momentum_y, a.energy + scale * b.energy};
  return sum;
}

// What flows through a face whose normal is (nx, ny).
PHYSICS struct cell flux(struct cell c, double nx, double ny) {
  double p = pressure(c),
         speed = (nx * c.momentum_x + ny * c.momentum_y) / c.density;
  struct cell flow = {speed * c.density, speed * c.momentum_x + nx * p,
                      speed * c.momentum_y + ny * p, speed * (c.energy + p)};
  return flow;
}

// Twice the flow out of `in` towards its neighbour `out`.
PHYSICS struct cell outflow(struct cell in, struct cell out, double nx,
                            double ny) {
  double inner = signal_speed(in), outer = signal_speed(out);
  struct cell both = add_scaled(flux(in, nx, ny), 1, flux(out, nx, ny));
  return add_scaled(both, inner > outer ? inner : outer,
                    add_scaled(in, -1, out));
}

PHYSICS struct cell advanced_cell(const struct field *now, int at, double dt) {
  int stride = now->width + 2;
  struct cell here = load_cell(now, at), next = here;
  next =
      add_scaled(next, -dt / 2, outflow(here, load_cell(now, at - 1), -1, 0));
  next = add_scaled(next, -dt / 2, outflow(here, load_cell(now, at + 1), 1, 0));
  next = add_scaled(next, -dt / 2,
                    outflow(here, load_cell(now, at - stride), 0, -1));
  return add_scaled(next, -dt / 2,
                    outflow(here, load_cell(now, at + stride), 0, 1));
}

#ifdef __cplusplus
}
#endif

#endif

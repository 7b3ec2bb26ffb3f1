#ifndef SOLVER_H
#define SOLVER_H

struct solver {
  double *current, *next;
  int n, sweeps;
};

void advance(struct solver *solver);
void sweep(double *restrict to, const double *restrict from, int n);
__attribute__((pure)) double get_middle(const double *a, int n);

#endif

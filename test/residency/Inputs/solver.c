#include "solver.h"

void advance(struct solver *solver) {
  sweep(solver->next, solver->current, solver->n);
  double *old = solver->current;
  solver->current = solver->next;
  solver->next = old;
  solver->sweeps++;
}

double get_middle(const double *a, int n) { return a[n / 2]; }

#include "cases.h"
#include "solver.h"

void sweep(double *restrict to, const double *restrict from, int n) {
  smooth(to, from, n);
}

// A table of records that every thread reads in lockstep. It is placed in the
// GPU's constant memory.
//
//   polylift-cc -O2 constant-table.c
#include <stdio.h>

struct charge {
  char name[3];
  float softening;
  double position, strength;
};

static const struct charge charges[] = {
    {"H", 0.5F, 0.04, 1},   {"He", 0.4F, 0.13, 2},  {"Li", 0.9F, 0.21, 3},
    {"Be", 0.8F, 0.30, 4},  {"B", 0.8F, 0.38, 5},   {"C", 0.7F, 0.46, 6},
    {"N", 0.7F, 0.55, 7},   {"O", 0.6F, 0.63, 8},   {"F", 0.6F, 0.71, 9},
    {"Ne", 0.5F, 0.80, 10}, {"Na", 1.1F, 0.88, 11}, {"Mg", 1.0F, 0.96, 12}};

enum { CHARGES = sizeof charges / sizeof *charges, POINTS = 1 << 16 };

int main(void) {
  static double field[POINTS];
  for (int i = 0; i < POINTS; i++) {
    double sum = 0;
    for (int k = 0; k < CHARGES; k++) {
      double distance = ((double)i / POINTS) - charges[k].position;
      sum +=
          charges[k].strength / ((distance * distance) + charges[k].softening);
    }
    field[i] = sum;
  }
  printf("%.12f %.12f\n", field[0], field[POINTS / 2]);
}

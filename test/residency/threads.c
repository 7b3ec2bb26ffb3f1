// Under auto, a parallel loop that stays on the CPU always forks its team, and
// dry runs still observe the host accesses between its invocations.
// RUN: %cc -O2 -fopenmp %s -Wl,--wrap=__kmpc_fork_call -o %t
// DEFINE: %{run} = %sim OMP_NUM_THREADS=2 POLYLIFT_STATS=%t.json %t
//
// A host loop forces a write-back in every step.
// RUN: %{run} 1 | grep '^1800 forks'
// RUN: %stats %t.json 'startup_seconds == 0'
//
// Without that host loop, the parallel loop is offloaded with the same result.
// RUN: %{run} 0 | cut -d, -f2 > %t.auto
// RUN: %stats %t.json 'launches > 0'
// RUN: env POLYLIFT_OFFLOAD=never %t 0 | cut -d, -f2 | diff - %t.auto
#include "Inputs/cases.h"

enum { COUNT = 40000, PLANNED_STEPS = 1000000, STEPS = 1800 };

static int fork_count;

void __real___kmpc_fork_call(void *location, int count, void *task, ...);

void __wrap___kmpc_fork_call(void *location, int count, void *task,
                             void *first) {
  fork_count++;
  __real___kmpc_fork_call(location, count, task, first);
}

NOINLINE static void advance(double *grid) {
#pragma omp parallel for
  for (int i = 0; i < COUNT; i++)
    grid[i] += (grid[i] + 1) / (grid[i] * grid[i] + 3);
}

NOINLINE static void report(int step, const double *grid) {
  if (step < STEPS)
    return;
  printf("%d forks, %a\n", fork_count, grid[COUNT / 2]);
  exit(0);
}

int main(int argc, char **argv) {
  int runs_host_loop = atoi(argv[1]), steps = opaque(PLANNED_STEPS);
  double *grid = create_random_array(COUNT, 1);
  for (int t = 1; t <= steps; t++) {
    advance(grid);
    if (runs_host_loop)
      for (int i = 1; i < COUNT; i++)
        grid[i] = (grid[i] + grid[i - 1]) / 2;
    report(opaque(t), grid);
  }
}

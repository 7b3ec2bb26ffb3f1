// Heat spreading over a square plate. Nothing here mentions a GPU.
//
//   polylift-cc -O2 -Rpass=polylift heat.c -o heat && ./heat 4000 1000
#include <stdio.h>
#include <stdlib.h>

static void diffuse(int n, const double *now, double *next) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      next[i * n + j] = 0.25 * (now[(i - 1) * n + j] + now[(i + 1) * n + j] +
                                now[i * n + j - 1] + now[i * n + j + 1]);
}

static double total_heat(int n, const double *plate) {
  double total = 0;
  for (int i = 0; i < n * n; i++)
    total += plate[i];
  return total;
}

int main(int argc, char **argv) {
  int n = argc == 3 ? atoi(argv[1]) : 0;
  if (n < 3 || n > 40000) {
    fputs("usage: heat WIDTH STEPS, with a width from 3 to 40000\n", stderr);
    return 2;
  }
  int steps = atoi(argv[2]);
  double *now = malloc(sizeof(double) * n * n);
  double *next = malloc(sizeof(double) * n * n);
  if (!now || !next) {
    fputs("heat: out of memory\n", stderr);
    return 1;
  }

  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      now[i * n + j] = next[i * n + j] = i == 0 ? 100 : (i + j) % 7;

  for (int step = 1; step <= steps; step++) {
    diffuse(n, now, next);
    double *old = now;
    now = next;
    next = old;
    if (step % 250 == 0 || step == steps)
      printf("step %4d: total heat %.17g\n", step, total_heat(n, now));
  }
  free(now);
  free(next);
}

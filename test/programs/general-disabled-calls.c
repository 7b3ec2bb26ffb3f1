// Timers and tracing behind flags do not stop a nest while they are off. While
// they are on, its inner loop is offloaded.
// expect: offload
#include "../hazards/case.h"
#include <time.h>

struct options {
  int level;
  _Bool traces;
};
int timers_enabled;
static clock_t elapsed;
static int timer_calls;

NOINLINE static void toggle_timer(int sign) {
  elapsed += sign * clock();
  timer_calls++;
}

NOINLINE static void smooth(double *out, const double *in, int rows,
                            int columns, const struct options *options) {
  for (int i = 0; i < rows; i++) { // must offload
    if (timers_enabled)
      toggle_timer(-1);
    for (int j = 1; j < columns; j++) // must offload
      out[i * columns + j] += in[i * columns + j - 1];
    if (timers_enabled)
      toggle_timer(1);
    if (options->traces)
      printf("%d %a\n", i, out[i * columns + 1]);
  }
}

// The loop turns its own flag on.
NOINLINE static void find_negative(double *out, const double *in, int n,
                                   struct options *options, int *level) {
  for (int i = 0; i < n; i++) { // must stay on the CPU
    if (options->level)
      printf("%d\n", i);
    level[i] = in[i] < 2;
    out[i] += in[i];
  }
}

int main(void) {
  int rows = opaque(40), columns = opaque(30);
  double *out = random_reals(rows * columns),
         *in = random_reals(rows * columns);
  struct options options[40] = {};
  for (int run = 0; run < opaque(3); run++) {
    timers_enabled = run == 1;
    options->traces = run == 2;
    smooth(out, in, rows, columns, options);
    SHOW(out, rows * columns);
  }
  find_negative(out, in, rows, &options[3], (int *)options);
  printf("%d\n", timer_calls);
}

// In most nests, one detail passes a value from an iteration to the next. The
// variable-length arrays keep the exact model from trying.
#include "../hazards/case.h"

enum { LENGTH = 24, COUNT = 40 };
static double work[LENGTH][LENGTH];

NOINLINE static void read_unwritten(double *out, int n, int length) {
  for (int line = 0; line < n; line++) { // must stay on the CPU
    double last[length];
    for (int i = 1; i < length; i++)
      work[i][0] = last[i] = out[line * length + i];
    for (int i = 0; i < length; i++)
      out[line * length + i] += work[i][0] * last[1];
    work[0][0] = last[2];
  }
}

NOINLINE static void write_next_line(double *out, int n, int length) {
  for (int line = 0; line < n - 1; line++) { // must stay on the CPU
    double copy[length];
    for (int i = 0; i < length; i++)
      copy[i] = out[line * length + i];
    for (int i = 0; i < length; i++)
      out[(line + 1) * length + i] += copy[length - 1 - i];
  }
}

NOINLINE static void keep_allocation(double *out, int n, int length) {
  double *previous = NULL;
  for (int line = 0; line < n; line++) { // must stay on the CPU
    double *current = malloc(length * sizeof *current);
    for (int i = 0; i < length; i++)
      current[i] = out[line * length + i] + (previous ? previous[i] : 0);
    out[line * length] = current[1];
    free(previous);
    previous = current;
  }
  free(previous);
}

// The check of the reads fails on the device.
NOINLINE static void read_stale(double *out, int n, int length) {
  for (int line = 0; line < n; line++) { // must stay on the CPU
    double sum[length];
    sum[0] = 0;
    for (int i = 0; i < length; i++)
      if (out[line * length + i] > 0)
        work[1][i] = out[line * length + i];
    for (int i = 0; i < length; i++)
      if (out[line * length + i] > -0.5)
        sum[0] += work[1][i];
    out[line * length] = sum[0];
  }
}

// The guard finds that the reads exceed the writes.
NOINLINE static void read_beyond(double *out, int n, int length, int written) {
  for (int line = 0; line < n; line++) { // must stay on the CPU
    double first[length];
    first[0] = out[line * length];
    for (int i = 0; i < written; i++)
      work[2][i] = out[line * length + i];
    for (int i = 0; i < length; i++)
      out[line * length + i] = work[2][i] += first[0];
  }
}

// The guard finds that a second pointer addresses the work array.
NOINLINE static void read_through_alias(double *out, int n, int length,
                                        int offset) {
  double *block = malloc(2 * length * sizeof *block), *alias = block + offset;
  for (int line = 0; line < n; line++) { // must stay on the CPU
    double first[length];
    first[0] = out[line * length];
    for (int i = 0; i < length; i++)
      block[i] = out[line * length + i] + first[0];
    for (int i = 0; i < length - 1; i++)
      out[line * length + i] = alias[i];
  }
  free(block);
}

// The iterations are independent, but the parallelism is in the inner loop.
NOINLINE static void repeat(double *out, int n, int count) {
  for (int run = 0; run < count; run++) { // must stay on the CPU
    double squares[n];
    for (int i = 0; i < n; i++) // must offload
      squares[i] = out[i] * out[i];
    out[n + run] = squares[n / 2];
  }
}

int main(void) {
  int n = opaque(COUNT), length = opaque(LENGTH);
  double *out = random_reals(n * length);
  read_unwritten(out, n, length);
  write_next_line(out, n, length);
  keep_allocation(out, n, length);
  SHOW(out, n * length);
  out = random_reals(n * length);
  read_stale(out, n, length);
  read_beyond(out, n, length, opaque(LENGTH - 1));
  read_through_alias(out, n, length, opaque(1));
  repeat(out, n, opaque(20));
  SHOW(out, n * length), SHOW(work, LENGTH);
}

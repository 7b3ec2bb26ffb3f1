// Work arrays in each kind of storage. With one multiprocessor, a thread runs
// several iterations in the same copy.
// expect: offload
// environment: POLYLIFT_SIM_PROCESSORS=1
#include "../hazards/case.h"

enum { MAX_LENGTH = 20 };
static double selected[MAX_LENGTH];

NOINLINE static void in_variable_length(double *out, const double *in, int n,
                                        int order) {
  for (int c = 0; c < n; c++) { // must offload
    double table[order][2];
    for (int k = 0; k < order; k++)
      table[k][0] = table[k][1] = in[c + k];
    for (int level = order - 1; level > 0; level--)
      for (int k = 0; k < level; k++)
        table[k][level & 1] += 0.5 * table[k + 1][~level & 1];
    out[c] = table[0][1];
  }
}

NOINLINE static void in_heap_block(double *out, const double *in, int n,
                                   int length) {
  for (int c = 0; c < n; c++) { // must offload
    struct {
      double value;
      short rank;
    } *sorted = malloc(length * sizeof *sorted);
    if (!sorted)
      abort();
    for (int k = 0; k < length; k++) {
      int index = k;
      for (; index > 0 && sorted[index - 1].value > in[c + k]; index--)
        sorted[index] = sorted[index - 1];
      sorted[index].value = in[c + k];
      sorted[index].rank = (short)k;
    }
    out[c] += sorted[length / 2].value * sorted[0].rank;
    free(sorted);
  }
}

// The number of elements that an iteration writes depends on data.
NOINLINE static void in_global(double *out, const double *in, int n,
                               int length) {
  for (int c = 0; c < n; c++) { // must offload as stamps
    int count = 0;
    for (int k = 0; k < length; k++)
      if (in[c + k] > 0)
        selected[count++] = in[c + k];
    for (int k = 0; k < count; k++)
      out[c] = out[c] * 0.5 + selected[k];
  }
}

NOINLINE static unsigned with_reduction(const double *in, int n, int length) {
  unsigned count = 0;
  for (int c = 0; c < n; c++) { // must offload
    double prefix[length];
    prefix[0] = in[c];
    for (int k = 1; k < length; k++)
      prefix[k] = prefix[k - 1] + in[c + k];
    count += prefix[length / 2] > prefix[length - 1];
  }
  return count;
}

int main(void) {
  int n = opaque(1100), length = opaque(7);
  double *in = random_reals(n + length), *out = random_reals(n);
  in_variable_length(out, in, n, length);
  in_heap_block(out, in, n, length);
  in_global(out, in, n, length);
  printf("%u\n", with_reduction(in, n, length));
  SHOW(out, n), SHOW(selected, MAX_LENGTH);
}

// expect: offload
// RUN: %plans | FileCheck %s
// RUN: cat %t.ptx/gapped_alignment*.ptx | grep st.shared
#include "../hazards/case.h"

// CHECK-LABEL: plan of edit_distance,
// CHECK: pipelined loop
// CHECK-NEXT: kernel 1-D
NOINLINE void edit_distance(int n, int m, uint16_t d[n][m], const uint8_t *x,
                            const uint8_t *y) {
  for (int i = 1; i < n; i++) // must offload as pipeline
    for (int j = 1; j < m; j++) {
      int up = d[i - 1][j], left = d[i][j - 1];
      int gap = (up < left ? up : left) + 1;
      int change = d[i - 1][j - 1] + (x[i] % 4 != y[j] % 4);
      d[i][j] = gap < change ? gap : change;
    }
}

// CHECK-LABEL: plan of relax_in_place,
// CHECK: pipelined loop
// CHECK-NEXT: kernel 2-D
NOINLINE void relax_in_place(int steps, int n, int m, double a[n][m]) {
  for (int t = 0; t < steps; t++) // must offload as pipeline
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        a[i][j] =
            (a[i - 1][j + 1] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]) / 4;
}

// Its first row and column are serial, and its best score is found afterwards.
// CHECK-LABEL: plan of best_alignment,
// CHECK: kernel serial
// CHECK: pipelined loop
// CHECK-NEXT: kernel 1-D
// CHECK: kernel 2-D reduction
NOINLINE int best_alignment(int n, int m, int s[n][m], const uint8_t *x) {
  int best = 0;
  for (int i = 0; i < n; i++) // must offload as pipeline
    for (int j = 0; j < m; j++)
      if (i == 0) {
        s[0][j] = j ? s[0][j - 1] - x[j] : 0;
      } else if (j == 0) {
        s[i][0] = s[i - 1][0] - 1;
      } else {
        int kept = s[i - 1][j - 1] + (x[i] < x[j] ? 2 : -1);
        int score = kept > s[i][j - 1] ? kept : s[i][j - 1] - 1;
        s[i][j] = score;
        best = score > best ? score : best;
      }
  return best;
}

// Three tables pass through shared memory, one of them only written. Nothing
// may touch the elements between a table's rows.
// CHECK-LABEL: plan of gapped_alignment,
// CHECK: pipelined loop
NOINLINE void gapped_alignment(int n, int m, int pitch, float *best,
                               float *gaps, uint8_t *turns) {
  for (int i = 1; i < n; i++) // must offload as pipeline
    for (int j = 1; j < m; j++) {
      int at = i * pitch + j;
      float opened = best[at - 1] - 0.5f, widened = gaps[at - 1] - 0.125f;
      float gap = opened > widened ? opened : widened;
      float match = best[at - pitch - 1] * 0.5f + best[at - pitch];
      gaps[at] = gap;
      best[at] = gap > match ? gap : match;
      turns[at] = gap > match;
    }
}

// Data flows towards the lower threads.
// CHECK-LABEL: plan of accumulate_rows,
// CHECK: pipelined loop
NOINLINE void accumulate_rows(int n, int m, double a[n][m]) {
  for (int i = n - 2; i >= 0; i--) // must offload as pipeline
    for (int j = 0; j < m - 2; j++)
      a[i][j] += a[i + 1][j] - 0.5 * a[i + 1][j + 2];
}

// Data flows both ways, so tiles cannot be pipelined.
// CHECK-LABEL: plan of cheapest_paths,
// CHECK: device loop
NOINLINE void cheapest_paths(int n, int m, unsigned cost[n][m]) {
  for (int i = 1; i < n; i++) // must offload as persistent
    for (int j = 1; j < m - 1; j++)
      cost[i][j] += cost[i - 1][j - 1] ^ cost[i - 1][j + 1];
}

// CHECK-LABEL: plan of intervals,
// CHECK: {{host|device}} loop
NOINLINE void intervals(int n, unsigned ways[n][n]) {
  for (int i = n - 2; i >= 0; i--) // must offload as lines
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++)
        ways[i][j] += ways[i][k] * ways[k + 1][j];
}

int main(void) {
  const int sizes[][2] = {{71, 83}, {3, 267}, {2, 2}};
  for (int size = 0; size < 3; size++) {
    int n = sizes[size][0], m = sizes[size][1];
    double *a = random_reals(n * m);
    relax_in_place(opaque(11), n, m, (double (*)[m])a);
    accumulate_rows(n, m, (double (*)[m])a);
    SHOW(a, n * m);
    int pitch = m + 3;
    float *best = NEW(float, 2 * n * pitch), *gaps = best + n * pitch;
    for (int i = 0; i < 2 * n * pitch; i++)
      best[i] = (float)rnd_real();
    uint8_t *turns = (uint8_t *)random_uints(n * pitch);
    gapped_alignment(n, m, pitch, best, gaps, turns);
    SHOW(best, 2 * n * pitch);
    SHOW(turns, n * pitch);
    unsigned *table = random_uints(n * (n + m));
    edit_distance(n, m, (uint16_t (*)[m])table, (uint8_t *)random_uints(n),
                  (uint8_t *)random_uints(m));
    SHOW(table, n * m);
    printf("%d\n", best_alignment(n, m, (int (*)[m])table,
                                  (uint8_t *)random_uints(n + m)));
    SHOW(table, n * m);
    cheapest_paths(n, m, (unsigned (*)[m])table);
    SHOW(table, n * m);
    intervals(n, (unsigned (*)[n])table);
    SHOW(table, n * n);
  }
}

// Values that the host must not compute early, or not as isl would.
// expect: offload
#include "../hazards/case.h"

#include <errno.h>
#include <math.h>

NOINLINE static void hashed(int n, uint64_t seed, unsigned *a, unsigned *t) {
  for (int i = 0; i < n; i++)
    if ((int64_t)(seed * 2654435761u + i) % 11 == 0)
      a[i] = 0;
  for (int i = 0; i < n; i++)
    a[i] += t[(seed * 2654435761u + i) % 11];
}

typedef int pair __attribute__((vector_size(8)));
typedef double wide __attribute__((vector_size(16)));
NOINLINE void vectors(int n, pair *a, pair s, pair t, wide *x, wide scale) {
  for (int i = 0; i < n; i++) // must offload
    a[i] ^= s / t;
  for (int i = 0; i < n; i++)
    x[i] *= scale;
}

NOINLINE static void misaligned(int n, const uint32_t *in, uint32_t *out) {
  for (int i = 0; i < n; i++)
    out[i] = in[i] ^ 5;
}

// The first iteration sets the pointer that all of them follow.
NOINLINE static void repoint(int n, double **a, double **same, double *x,
                             double *y) {
  for (int i = 0; i < n; i++) {
    a[i] = x + i;
    y[i] = **same;
  }
}

NOINLINE static void last_row(int n, int m, double **rows, double *y) {
  for (int i = 0; i < n; i++) {
    double *row, sum = 0;
    int j = 0;
    do {
      row = rows[j];
      sum += row[i];
    } while (++j < m);
    y[i] = sum + row[i + 1];
  }
}

NOINLINE static int last_error(int n, const double *x, double *y) {
  errno = 0;
  for (int i = 0; i < n; i++)
    y[i] = log(x[i]);
  return errno;
}

// Past the bad index, the gather would leave the program's memory.
NOINLINE static void checked_gather(int n, const int *index, const int *map,
                                    const double *x, double *y) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      if (index[i * n + j] >= n) {
        printf("bad index in row %d\n", i);
        exit(3);
      }
    for (int j = 0; j < n; j++)
      y[i * n + j] = x[map[index[i * n + j]]];
  }
}

int main(void) {
  int n = opaque(40);
  unsigned *a = random_uints(2 * n), *b = random_uints(n + 1);
  double *x = random_reals(2 * n), *y = random_reals(n * n);
  for (int k = 0; k < opaque(4); k++) {
    hashed(n, opaque(1700000000000 + k * 1800000000L), a, b);
    SHOW(a, n);
  }
  vectors(n, (pair *)a, (pair){20, 30}, (pair){2, 7}, (wide *)x, (wide){2, 3});
  SHOW(a, 2 * n);
  SHOW(x, 2 * n);
  misaligned(n, (uint32_t *)((char *)b + opaque(2)), a);
  SHOW(a, n);
  double **pointers = non_null(calloc(n, sizeof *pointers));
  repoint(n, pointers, pointers + opaque(0), x, y);
  SHOW(y, n);
  last_row(n, opaque(5), pointers, y);
  SHOW(y, n);
  for (int swap = 0; swap < opaque(2); swap++) {
    for (int i = 0; i < n; i++)
      x[i] = opaque(i == 3 ? -swap : i == 30 ? swap - 1 : 1);
    printf("%d\n", last_error(n, x, y));
  }
  int *index = non_null(calloc(n * n, sizeof *index));
  index[777] = 2000000000;
  checked_gather(n, index, non_null(calloc(n, sizeof(int))), x, y);
}

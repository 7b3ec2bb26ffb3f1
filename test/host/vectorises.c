// One matrix product of this size amortises the driver's start-up only if the
// CPU loop is not vectorised.
// RUN: %cc -O2 %s -o %t
// RUN: env POLYLIFT_STATS=%t.json CUDA_VISIBLE_DEVICES= %t rows
// RUN: %stats %t.json 'startup_seconds == 0'
// RUN: env POLYLIFT_STATS=%t.json CUDA_VISIBLE_DEVICES= %t columns
// RUN: %stats %t.json 'startup_seconds > 0'
enum { N = 1100 };

float a[N][N], b[N][N], c[N][N];

int main(int argc, char **argv) {
  if (argv[1][0] == 'r') {
    for (int i = 0; i < N; i++)
      for (int k = 0; k < N; k++)
        for (int j = 0; j < N; j++)
          c[i][j] += 2 * a[i][k] * b[k][j];
  } else {
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < N; k++)
          c[i][j] += 2 * a[i][k] * b[j][k];
  }
}

// Conjugate gradients on a sparse matrix. Usage: cg WIDTH ITERATIONS
#ifndef BENCH_MATRIX_H
#define BENCH_MATRIX_H

#ifdef __cplusplus
extern "C" {
#endif

enum { LARGEST_WIDTH = 600 };

// Compressed sparse rows.
struct matrix {
  int rows;
  int *start;
  int *column;
  double *value;
};

// The seven-point Laplacian on a cube of this width.
struct matrix laplacian(int width);

double *random_vector(int count);

#ifdef __cplusplus
}
#endif

#endif

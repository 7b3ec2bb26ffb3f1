#include "matrix.h"

#include "../support/support.h"

static void append(struct matrix *a, int row, int column, double value) {
  int at = a->start[row + 1]++;
  a->column[at] = column;
  a->value[at] = value;
}

struct matrix laplacian(int width) {
  int rows = width * width * width;
  struct matrix a = {rows, allocate(rows + 1, sizeof(int)),
                     allocate(7L * rows, sizeof(int)),
                     allocate(7L * rows, sizeof(double))};
  int stride[] = {1, width, width * width};
  for (int row = 0; row < rows; row++) {
    a.start[row + 1] = a.start[row];
    append(&a, row, row, 6);
    for (int axis = 0; axis < 3; axis++) {
      int coordinate = row / stride[axis] % width;
      if (coordinate > 0)
        append(&a, row, row - stride[axis], -1);
      if (coordinate < width - 1)
        append(&a, row, row + stride[axis], -1);
    }
  }
  return a;
}

double *random_vector(int count) {
  double *vector = allocate(count, sizeof *vector);
  for (int i = 0; i < count; i++)
    vector[i] = random_unit();
  return vector;
}

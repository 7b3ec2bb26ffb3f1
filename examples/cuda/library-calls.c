// cuBLAS and cuSPARSE between ordinary loops. Each array crosses the bus at
// most once each way.
//
//   polylift-cc -O2 library-calls.c -I$CUDA_HOME/include -L$CUDA_HOME/lib64 \
//     -lcublas -lcusparse
#include <cublas_v2.h>
#include <cusparse.h>
#include <polylift/runtime.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 20, STEPS = 100 };

// A matrix in CSR form with one entry in each row, and two vectors.
static int row_starts[N + 1], columns[N];
static double entries[N], x[N], y[N];

struct libraries {
  cublasHandle_t blas;
  cusparseHandle_t sparse;
};

static void require(int status, const char *call) {
  if (status != 0) {
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(EXIT_FAILURE);
  }
}

#define REQUIRE(call) require(call, #call)

// x *= 0.5
static void halve(void *const *device, void *stream, void *context) {
  struct libraries *libraries = context;
  double half = 0.5;
  if (!libraries->blas)
    REQUIRE(cublasCreate(&libraries->blas));
  REQUIRE(cublasSetStream(libraries->blas, stream));
  REQUIRE(cublasDscal(libraries->blas, N, &half, device[0], 1));
}

// y = matrix * x
static void multiply(void *const *device, void *stream, void *context) {
  struct libraries *libraries = context;
  if (!libraries->sparse)
    REQUIRE(cusparseCreate(&libraries->sparse));
  cusparseHandle_t sparse = libraries->sparse;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t in, out;
  double one = 1, zero = 0;
  size_t bytes = 0;
  void *work = NULL;
  REQUIRE(cusparseSetStream(sparse, stream));
  REQUIRE(cusparseCreateCsr(&matrix, N, N, N, device[0], device[1], device[2],
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  REQUIRE(cusparseCreateDnVec(&in, N, device[3], CUDA_R_64F));
  REQUIRE(cusparseCreateDnVec(&out, N, device[4], CUDA_R_64F));
  REQUIRE(cusparseSpMV_bufferSize(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                  &one, matrix, in, &zero, out, CUDA_R_64F,
                                  CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
  REQUIRE(polylift_allocate(&work, bytes));
  REQUIRE(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix,
                       in, &zero, out, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT,
                       work));
  REQUIRE(polylift_free(work));
  cusparseDestroyDnVec(out);
  cusparseDestroyDnVec(in);
  cusparseDestroySpMat(matrix);
}

int main(void) {
  for (int i = 0; i < N; i++) {
    row_starts[i + 1] = i + 1;
    columns[i] = N - 1 - i;
    entries[i] = 2;
  }
  struct libraries libraries = {0};
  polylift_buffer vector = {x, sizeof x, POLYLIFT_UPDATES};
  polylift_buffer product[] = {{row_starts, sizeof row_starts, POLYLIFT_READS},
                               {columns, sizeof columns, POLYLIFT_READS},
                               {entries, sizeof entries, POLYLIFT_READS},
                               {x, sizeof x, POLYLIFT_READS},
                               {y, sizeof y, POLYLIFT_OVERWRITES}};
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < N; i++)
      x[i] += i;
    if (polylift_callOnDevice(halve, &libraries, &vector, 1))
      for (int i = 0; i < N; i++)
        x[i] *= 0.5;
    if (polylift_callOnDevice(multiply, &libraries, product, 5))
      for (int i = 0; i < N; i++)
        y[i] = entries[i] * x[columns[i]];
    for (int i = 0; i < N; i++)
      x[i] = y[i] + 1;
  }
  printf("%.0f %.0f\n", x[0], x[N - 1]);
}

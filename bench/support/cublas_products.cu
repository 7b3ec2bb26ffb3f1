// Times cuBLAS on a chain of double-precision matrix products, as a reference
// for the contraction kernels: cublas_products M N K [M N K]...
#include "cuda_support.cuh"
#include "support.h"

#include <algorithm>
#include <cublas_v2.h>
#include <vector>

static double *randomMatrix(int Rows, int Columns) {
  std::vector<double> Host(size_t(Rows) * Columns);
  std::generate(Host.begin(), Host.end(), random_unit);
  return toDevice(Host.data(), Host.size());
}

static float medianMilliseconds(cublasHandle_t Blas, int M, int N, int K) {
  double *A = randomMatrix(M, K), *B = randomMatrix(K, N),
         *C = randomMatrix(M, N), Scale = 1.5;
  cudaEvent_t Start, Stop;
  check(cudaEventCreate(&Start));
  check(cudaEventCreate(&Stop));
  std::vector<float> Times(9);
  for (float &Time : Times) {
    check(cudaEventRecord(Start));
    // Row-major C = A B is column-major C' = B' A'.
    if (cublasDgemm(Blas, CUBLAS_OP_N, CUBLAS_OP_N, N, M, K, &Scale, B, N, A, K,
                    &Scale, C, N) != CUBLAS_STATUS_SUCCESS)
      check(cudaErrorLaunchFailure);
    check(cudaEventRecord(Stop));
    check(cudaEventSynchronize(Stop));
    check(cudaEventElapsedTime(&Time, Start, Stop));
  }
  std::sort(Times.begin(), Times.end());
  return Times[Times.size() / 2];
}

int main(int Count, char **Arguments) {
  cublasHandle_t Blas;
  if (cublasCreate(&Blas) != CUBLAS_STATUS_SUCCESS)
    check(cudaErrorInitializationError);
  auto Size = [&](int Index) {
    return positive_argument(Count, Arguments, Index, 1 << 15);
  };
  float Total = 0;
  for (int First = 1; First < std::max(Count, 2); First += 3)
    Total +=
        medianMilliseconds(Blas, Size(First), Size(First + 1), Size(First + 2));
  std::printf("device ms: %.3f\n", Total);
}

// cg.c by hand: one kernel for each of its loops, with the dot products added
// in any order and read by the host, as a library would return them.
#include "../support/cuda_support.cuh"
#include "../support/support.h"
#include "matrix.h"

#include <cmath>

constexpr int DotBlocks = 1024;

__global__ void multiply(double *__restrict__ Y, matrix A,
                         const double *__restrict__ X) {
  int Row = blockIdx.x * BlockSize + threadIdx.x;
  if (Row >= A.rows)
    return;
  double Sum = 0;
  for (int K = A.start[Row], End = A.start[Row + 1]; K < End; K++)
    Sum += A.value[K] * X[A.column[K]];
  Y[Row] = Sum;
}

__global__ void addProducts(double *Total, const double *X, const double *Y,
                            int N) {
  double Sum = 0;
  for (int I = blockIdx.x * BlockSize + threadIdx.x; I < N;
       I += DotBlocks * BlockSize)
    Sum += X[I] * Y[I];
  Sum = reduceBlock(Sum, [](double A, double B) { return A + B; });
  if (threadIdx.x == 0)
    atomicAdd(Total, Sum);
}

__global__ void addScaled(double *Out, const double *X, double Scale,
                          const double *Y, int N) {
  int I = blockIdx.x * BlockSize + threadIdx.x;
  if (I < N)
    Out[I] = X[I] + Scale * Y[I];
}

static double dot(const double *X, const double *Y, int N) {
  static double *Total = deviceZeros<double>(1);
  check(cudaMemsetAsync(Total, 0, sizeof(double)));
  addProducts<<<DotBlocks, BlockSize>>>(Total, X, Y, N);
  double Result;
  toHost(&Result, Total, 1);
  return Result;
}

int main(int Argc, char **Argv) {
  matrix Host = laplacian(positive_argument(Argc, Argv, 1, LARGEST_WIDTH));
  int Iterations = positive_argument(Argc, Argv, 2, 1 << 24);
  int N = Host.rows, Entries = Host.start[N], Blocks = blocksFor(N);
  matrix A = {N, toDevice(Host.start, N + 1), toDevice(Host.column, Entries),
              toDevice(Host.value, Entries)};
  double *Residual = toDevice(random_vector(N), N), *X = deviceZeros<double>(N);
  double *Direction = deviceZeros<double>(N), *Product = deviceZeros<double>(N);
  double Squared = dot(Residual, Residual, N), Beta = 0;
  for (int Iteration = 0; Iteration <= Iterations; Iteration++) {
    if (Iteration == 1)
      start_timer();
    addScaled<<<Blocks, BlockSize>>>(Direction, Residual, Beta, Direction, N);
    multiply<<<Blocks, BlockSize>>>(Product, A, Direction);
    double Alpha = Squared / dot(Direction, Product, N);
    addScaled<<<Blocks, BlockSize>>>(X, X, Alpha, Direction, N);
    addScaled<<<Blocks, BlockSize>>>(Residual, Residual, -Alpha, Product, N);
    double Previous = Squared;
    Squared = dot(Residual, Residual, N);
    Beta = Squared / Previous;
  }
  stop_timer();
  double Middle;
  toHost(&Middle, X + N / 2, 1);
  std::printf("residual: %.17g\nsolution: %.17g\n", std::sqrt(Squared), Middle);
}

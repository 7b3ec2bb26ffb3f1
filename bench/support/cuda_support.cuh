// What the hand-written CUDA ports share.
#ifndef BENCH_CUDA_SUPPORT_CUH
#define BENCH_CUDA_SUPPORT_CUH

#include <cstdio>
#include <cstdlib>

constexpr int BlockSize = 256;

inline int blocksFor(long Threads) {
  return int((Threads + BlockSize - 1) / BlockSize);
}

inline void check(cudaError_t Error) {
  if (Error == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(Error));
  std::exit(1);
}

template <typename T> T *toDevice(const T *Host, size_t Count) {
  T *Device;
  check(cudaMalloc(&Device, Count * sizeof(T)));
  check(cudaMemcpy(Device, Host, Count * sizeof(T), cudaMemcpyHostToDevice));
  return Device;
}

template <typename T> T *deviceZeros(size_t Count) {
  T *Device;
  check(cudaMalloc(&Device, Count * sizeof(T)));
  check(cudaMemset(Device, 0, Count * sizeof(T)));
  return Device;
}

template <typename T> void toHost(T *Host, const T *Device, size_t Count) {
  check(cudaMemcpy(Host, Device, Count * sizeof(T), cudaMemcpyDeviceToHost));
}

// Every thread of the block must call this. Thread 0 gets the result, and zero
// must be the identity of `Combine`.
template <typename Operator>
__device__ double reduceBlock(double Value, Operator Combine) {
  __shared__ double PerWarp[BlockSize / 32];
  auto ReduceWarp = [&] {
    for (int Offset = 16; Offset > 0; Offset /= 2)
      Value = Combine(Value, __shfl_down_sync(~0u, Value, Offset));
  };
  ReduceWarp();
  if (threadIdx.x % 32 == 0)
    PerWarp[threadIdx.x / 32] = Value;
  __syncthreads();
  Value = threadIdx.x < BlockSize / 32 ? PerWarp[threadIdx.x] : 0;
  if (threadIdx.x < 32)
    ReduceWarp();
  return Value;
}

#endif

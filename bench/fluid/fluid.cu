// The solver by hand: a thread for each cell, one kernel for the whole halo,
// and only the fastest signal copied back each step.
#include "../support/cuda_support.cuh"
#include "../support/support.h"
#include "fluid.h"

#include <utility>

__global__ void wrapHalo(field Field) {
  int I = 1 + blockIdx.x * BlockSize + threadIdx.x, N = Field.width,
      Stride = N + 2;
  if (I > N)
    return;
  store_cell(&Field, I, load_cell(&Field, N * Stride + I));
  store_cell(&Field, (N + 1) * Stride + I, load_cell(&Field, Stride + I));
  store_cell(&Field, I * Stride, load_cell(&Field, I * Stride + N));
  store_cell(&Field, I * Stride + N + 1, load_cell(&Field, I * Stride + 1));
}

// A block for each row. Positive doubles are ordered as their bits are.
__global__ void findFastest(double *Fastest, field Field) {
  int Row = (1 + blockIdx.x) * (Field.width + 2);
  double Speed = 0;
  for (int X = 1 + threadIdx.x; X <= Field.width; X += BlockSize)
    Speed = fmax(Speed, signal_speed(load_cell(&Field, Row + X)));
  Speed = reduceBlock(Speed, [](double A, double B) { return fmax(A, B); });
  if (threadIdx.x == 0)
    atomicMax(reinterpret_cast<long long *>(Fastest),
              __double_as_longlong(Speed));
}

__global__ void advanceCells(field Next, field Now, double Dt) {
  int X = 1 + blockIdx.x * BlockSize + threadIdx.x;
  int At = (1 + blockIdx.y) * (Now.width + 2) + X;
  if (X <= Now.width)
    store_cell(&Next, At, advanced_cell(&Now, At, Dt));
}

int main(int Argc, char **Argv) {
  int Width = positive_argument(Argc, Argv, 1, LARGEST_WIDTH),
      Steps = positive_argument(Argc, Argv, 2, 1 << 24);
  size_t Count = size_t(Width + 2) * (Width + 2);
  field Host = new_blast(Width);
  auto Upload = [&] {
    return field{
        Width, toDevice(Host.density, Count), toDevice(Host.momentum_x, Count),
        toDevice(Host.momentum_y, Count), toDevice(Host.energy, Count)};
  };
  field Now = Upload(), Next = Upload();
  double *DeviceFastest = deviceZeros<double>(1), Time = 0;
  for (int Step = 0; Step <= Steps; Step++) {
    if (Step == 1) {
      check(cudaDeviceSynchronize());
      start_timer();
    }
    wrapHalo<<<blocksFor(Width), BlockSize>>>(Now);
    check(cudaMemsetAsync(DeviceFastest, 0, sizeof(double)));
    findFastest<<<Width, BlockSize>>>(DeviceFastest, Now);
    double Fastest;
    toHost(&Fastest, DeviceFastest, 1);
    advanceCells<<<dim3(blocksFor(Width), Width), BlockSize>>>(
        Next, Now, COURANT / Fastest);
    std::swap(Now, Next);
    Time += COURANT / Fastest;
    if (Step % REPORT_EVERY == 0)
      std::printf("step %d: time %.17g\n", Step, Time);
  }
  check(cudaDeviceSynchronize());
  stop_timer();
  toHost(Host.density, Now.density, Count);
  toHost(Host.momentum_x, Now.momentum_x, Count);
  print_field(&Host);
}

// nbody.c by hand, with the same arithmetic: a thread for each body, and the
// other bodies staged through shared memory.
#include "../support/cuda_support.cuh"
#include "nbody.h"

constexpr int Tile = 128;

__global__ void accelerate(const body *__restrict__ Bodies, vector *Velocity,
                           int Count) {
  __shared__ body Staged[Tile];
  int I = blockIdx.x * Tile + threadIdx.x;
  vector Own = Bodies[min(I, Count - 1)].position, Pull = {0, 0, 0};
  for (int First = 0; First < Count; First += Tile) {
    int Source = First + threadIdx.x;
    Staged[threadIdx.x] = Source < Count ? Bodies[Source] : body{};
    __syncthreads();
#pragma unroll 4
    for (const body &Other : Staged) {
      vector Gap = {Other.position.x - Own.x, Other.position.y - Own.y,
                    Other.position.z - Own.z};
      double Squared =
          Gap.x * Gap.x + Gap.y * Gap.y + Gap.z * Gap.z + SOFTENING;
      double Strength = Other.mass / (Squared * sqrt(Squared));
      Pull = {Pull.x + Gap.x * Strength, Pull.y + Gap.y * Strength,
              Pull.z + Gap.z * Strength};
    }
    __syncthreads();
  }
  if (I < Count)
    Velocity[I] = {Velocity[I].x + TIME_STEP * Pull.x,
                   Velocity[I].y + TIME_STEP * Pull.y,
                   Velocity[I].z + TIME_STEP * Pull.z};
}

__global__ void move(body *Bodies, const vector *Velocity, int Count) {
  int I = blockIdx.x * BlockSize + threadIdx.x;
  if (I >= Count)
    return;
  vector &At = Bodies[I].position, V = Velocity[I];
  At = {At.x + TIME_STEP * V.x, At.y + TIME_STEP * V.y, At.z + TIME_STEP * V.z};
}

int main(int Argc, char **Argv) {
  int Count = positive_argument(Argc, Argv, 1, 1 << 24),
      Steps = positive_argument(Argc, Argv, 2, 1 << 24);
  body *HostBodies = random_bodies(Count),
       *Bodies = toDevice(HostBodies, Count);
  vector *Velocity = deviceZeros<vector>(Count);
  for (int Step = 0; Step <= Steps; Step++) {
    if (Step == 1) {
      check(cudaDeviceSynchronize());
      start_timer();
    }
    accelerate<<<(Count + Tile - 1) / Tile, Tile>>>(Bodies, Velocity, Count);
    move<<<blocksFor(Count), BlockSize>>>(Bodies, Velocity, Count);
  }
  check(cudaDeviceSynchronize());
  stop_timer();
  auto *HostVelocity = static_cast<vector *>(allocate(Count, sizeof(vector)));
  toHost(HostVelocity, Velocity, Count);
  print_kinetic_energy(HostBodies, HostVelocity, Count);
}

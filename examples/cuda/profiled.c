// A time loop with NVTX ranges of its own. A profiler shows each loop as a
// range inside them, and with -g ties each kernel to its source lines.
//
//   polylift-cc -O2 -g profiled.c -I$CUDA_HOME/include -o profiled
//   POLYLIFT_OFFLOAD=always ncu --nvtx --launch-count 2 ./profiled
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

enum { COUNT = 1 << 14, STEPS = 10 };

static double position[COUNT], velocity[COUNT];

static void kick(void) {
  for (int i = 0; i < COUNT; i++)
    velocity[i] += (i - position[i]) / 64;
}

static void drift(void) {
  for (int i = 0; i < COUNT; i++)
    position[i] += velocity[i];
}

int main(void) {
  for (int step = 0; step < STEPS; step++) {
    nvtxRangePushA("step");
    kick();
    drift();
    nvtxRangePop();
  }
  printf("%.6f\n", position[COUNT - 1]);
}

// cudaDeviceReset frees the runtime's buffers, so later loops run on the CPU.
// RUN: %cc -O2 %s -o %t
// RUN: %gpu POLYLIFT_OFFLOAD=always POLYLIFT_STATS=%t.json %t 2>&1 \
// RUN:   | FileCheck %s --match-full-lines --implicit-check-not=polylift
// RUN: %stats %t.json 'launches == 3 and "has reset the GPU" in str(regions)'
// CHECK: 6 1
#include <polylift/runtime.h>

#include <dlfcn.h>
#include <stdio.h>

enum { N = 4096 };

double state[N];

static void reset_device(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*reset)(int) = dlsym(driver, "cuDevicePrimaryCtxReset_v2");
  reset(0);
}

int main(void) {
  for (int step = 0; step < 6; step++) {
    for (int i = 0; i < N; i++)
      state[i] += 1;
    if (step == 2)
      reset_device();
  }
  printf("%g %d\n", state[N - 1], polylift_synchronize() == POLYLIFT_NO_DEVICE);
}

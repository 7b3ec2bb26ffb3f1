// The self-check's program. With an argument it describes the driver and the
// GPU, and fails if either is missing; without one it runs a parallel loop.
#include <dlfcn.h>
#include <stdio.h>

enum { COUNT = 1 << 16 };

static unsigned squares[COUNT];

static int describe_gpu(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) {
    puts("driver     missing, so programs run on the CPU: install NVIDIA's "
         "driver, which provides libcuda.so.1");
    return 1;
  }
  int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
  int (*init)(unsigned) = dlsym(driver, "cuInit");
  int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
  int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
  int version = 0, device = 0;
  char name[256];
  if (!get_version || !init || !get_device || !get_name ||
      get_version(&version)) {
    puts("driver     broken: reinstall NVIDIA's driver");
    return 1;
  }
  printf("driver     CUDA %d.%d\n", version / 1000, version % 1000 / 10);
  if (init(0) || get_device(&device, 0) ||
      get_name(name, sizeof name, device)) {
    puts("GPU        none, so programs run on the CPU: check nvidia-smi and "
         "CUDA_VISIBLE_DEVICES");
    return 1;
  }
  printf("GPU        %s\n", name);
  return 0;
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1)
    return describe_gpu();
  for (unsigned i = 0; i < COUNT; i++)
    squares[i] = i * i;
  return squares[argc + 2] != 9;
}

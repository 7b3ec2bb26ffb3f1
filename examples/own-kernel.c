// A hand-written CUDA C++ kernel between two ordinary loops, on the same data.
// It is compiled when the program runs, so building needs no CUDA toolkit.
//
//   polylift-cc -O2 own-kernel.c -o own-kernel && ./own-kernel
#include <polylift/runtime.h>
#include <stdio.h>

enum { BLOCK = 256, COUNT = 16 * BLOCK, STEPS = 20 };

static const char kernel_source[] =
    "template <class T> __global__ void reverse_blocks(T *data) {\n"
    "  T *block = data + blockIdx.x * blockDim.x;\n"
    "  T mine = block[threadIdx.x];\n"
    "  __syncthreads();\n"
    "  block[blockDim.x - 1 - threadIdx.x] = mine;\n"
    "}\n";

static polylift_kernel *compile_kernel(void) {
  const char *exports[] = {"reverse_blocks<unsigned>", NULL};
  polylift_source source = {
      .name = "reverse.cu", .text = kernel_source, .exports = exports};
  polylift_module *module = NULL;
  polylift_kernel *kernel = NULL;
  if (polylift_createModule(&module, NULL) ||
      polylift_addSource(module, &source) || polylift_linkModule(module) ||
      polylift_findKernel(module, exports[0], &kernel))
    fprintf(stderr, "using the CPU: %s\n", polylift_lastError());
  polylift_freeModule(module);
  return kernel;
}

static void reverse_on_gpu(void *const *device, void *stream, void *kernel) {
  (void)stream; // polylift_launchKernel uses it already.
  void *data = device[0];
  if (polylift_launchKernel(kernel, (polylift_size){COUNT / BLOCK, 1, 1},
                            (polylift_size){BLOCK, 1, 1}, 0, (void *[]){&data}))
    fprintf(stderr, "launch failed: %s\n", polylift_lastError());
}

static void reverse_on_cpu(unsigned *data) {
  for (unsigned *block = data; block < data + COUNT; block += BLOCK) {
    for (unsigned *a = block, *b = block + BLOCK - 1; a < b; a++, b--) {
      unsigned first = *a;
      *a = *b;
      *b = first;
    }
  }
}

int main(void) {
  static unsigned data[COUNT];
  polylift_kernel *kernel = compile_kernel();
  polylift_buffer buffer = {data, sizeof data, POLYLIFT_UPDATES};
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < COUNT; i++)
      data[i] = data[i] * 3 + i;
    if (!kernel || polylift_callOnDevice(reverse_on_gpu, kernel, &buffer, 1))
      reverse_on_cpu(data);
  }
  printf("%u %u\n", data[0], data[COUNT - 1]);
  polylift_freeKernel(kernel);
}

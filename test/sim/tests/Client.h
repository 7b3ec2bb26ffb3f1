// What the tests need to drive the simulator, or a real GPU, as a client.
#ifndef POLYLIFT_SIM_TESTS_CLIENT_H
#define POLYLIFT_SIM_TESTS_CLIENT_H

#include "driver/Api.h"

#include <string>
#include <vector>

[[noreturn]] void failCheck(const char *File, int Line,
                            const std::string &What);
void checkResult(const char *File, int Line, CUresult Actual,
                 CUresult Expected);

#define CHECK(...)                                                             \
  ((__VA_ARGS__) ? void() : failCheck(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_OK(Call) checkResult(__FILE__, __LINE__, (Call), CUDA_SUCCESS)
#define CHECK_FAILS(Call, Code)                                                \
  checkResult(__FILE__, __LINE__, (Call), CUDA_ERROR_##Code)

/// Starts the driver and makes device zero's context current.
CUcontext startDevice();

std::string readFile(const std::string &Path);
std::string makePtxHeader(unsigned Target = 90);
CUfunction loadKernel(const std::string &Ptx, const char *Name = "kernel");

template <class T> CUdeviceptr upload(const std::vector<T> &Values) {
  CUdeviceptr Address = 0;
  CHECK_OK(cuMemAlloc_v2(&Address, Values.size() * sizeof(T)));
  CHECK_OK(cuMemcpyHtoD_v2(Address, Values.data(), Values.size() * sizeof(T)));
  return Address;
}

template <class T> std::vector<T> download(CUdeviceptr Address, size_t Count) {
  std::vector<T> Values(Count);
  CHECK_OK(cuMemcpyDtoH_v2(Values.data(), Address, Count * sizeof(T)));
  return Values;
}

struct LaunchConfig {
  unsigned Blocks = 1;
  unsigned Threads = 1;
  unsigned SharedBytes = 0;
  bool Cooperative = false;
};

/// Launches a kernel and waits for it.
template <class... Args>
CUresult run(CUfunction Kernel, LaunchConfig S, Args... Arguments) {
  void *Parameters[] = {&Arguments...};
  CUresult Result =
      S.Cooperative
          ? cuLaunchCooperativeKernel(Kernel, S.Blocks, 1, 1, S.Threads, 1, 1,
                                      S.SharedBytes, nullptr, Parameters)
          : cuLaunchKernel(Kernel, S.Blocks, 1, 1, S.Threads, 1, 1,
                           S.SharedBytes, nullptr, Parameters, nullptr);
  return Result ? Result : cuCtxSynchronize();
}

#endif

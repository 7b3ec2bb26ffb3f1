#include "tests/Client.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

void failCheck(const char *File, int Line, const std::string &What) {
  std::printf("%s:%d: failed: %s\n", File, Line, What.c_str());
  std::exit(1);
}

void checkResult(const char *File, int Line, CUresult Actual,
                 CUresult Expected) {
  if (Actual != Expected)
    failCheck(File, Line,
              "result " + std::to_string(Actual) + " instead of " +
                  std::to_string(Expected));
}

CUcontext startDevice() {
  CUcontext Context = nullptr;
  CHECK_OK(cuInit(0));
  CHECK_OK(cuDevicePrimaryCtxRetain(&Context, 0));
  CHECK_OK(cuCtxSetCurrent(Context));
  return Context;
}

std::string readFile(const std::string &Path) {
  std::ifstream File(Path);
  if (!File)
    failCheck(__FILE__, __LINE__, "cannot read " + Path);
  std::ostringstream Text;
  Text << File.rdbuf();
  return Text.str();
}

std::string makePtxHeader(unsigned Target) {
  return ".version 8.0\n.target sm_" + std::to_string(Target) +
         "\n.address_size 64\n";
}

CUfunction loadKernel(const std::string &Ptx, const char *Name) {
  CUmodule Module = nullptr;
  CUfunction Kernel = nullptr;
  CHECK_OK(cuModuleLoadData(&Module, Ptx.c_str()));
  CHECK_OK(cuModuleGetFunction(&Kernel, Module, Name));
  return Kernel;
}

// Linking, launch limits, contexts, processes and the simulator's settings.
#include "tests/Test.h"

#include <bit>
#include <random>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

struct Linked {
  CUresult Result = CUDA_SUCCESS;
  std::string Log;
  CUmodule Module = nullptr;
};

Linked linkFiles(const std::vector<std::string> &Files) {
  char Log[256] = "";
  int Options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *Values[] = {Log, std::bit_cast<void *>(sizeof(Log))};
  CUlinkState Link = nullptr;
  void *Image = nullptr;
  Linked L;
  CHECK_OK(cuLinkCreate_v2(2, Options, Values, &Link));
  for (const std::string &File : Files)
    if (!L.Result)
      L.Result = cuLinkAddData_v2(Link, CU_JIT_INPUT_PTX, File.c_str(),
                                  File.size() + 1, "file", 0, nullptr, nullptr);
  if (!L.Result)
    L.Result = cuLinkComplete(Link, &Image, nullptr);
  // An image can be loaded more than once.
  for (int N = 0; N < 2 && !L.Result; ++N)
    CHECK_OK(cuModuleLoadData(&L.Module, Image));
  CHECK_OK(cuLinkDestroy(Link));
  L.Log = Log;
  return L;
}

std::string makeCallerPtx() {
  return makeKernelText("{ .param .b32 result; call (result), fetch, ();"
                        "ld.param.b32 r1, [result]; } st.b32 [l0], r1;",
                        ".extern .func (.param .b32 result) fetch();\n");
}

std::string makeLibraryPtx() {
  return makePtxHeader() +
         ".const .b32 table[] = {3, 4};\n"
         ".visible .func (.param .b32 result) fetch() { .reg .b32 value;\n"
         "ld.const.b32 value, [table+4]; st.param.b32 [result], value; ret; }";
}

} // namespace

PORTABLE_TEST(linksSeveralFiles) {
  startDevice();
  Linked L = linkFiles({makeCallerPtx(), makeLibraryPtx()});
  CHECK_OK(L.Result);
  CUfunction Kernel = nullptr;
  CHECK_FAILS(cuModuleGetFunction(&Kernel, L.Module, "absent"), NOT_FOUND);
  CHECK_OK(cuModuleGetFunction(&Kernel, L.Module, "kernel"));
  CUdeviceptr Data = upload<int>({0});
  CHECK_OK(run(Kernel, {}, Data));
  CHECK(download<int>(Data, 1)[0] == 4);
  CHECK_OK(cuModuleUnload(L.Module));
}

TEST(linkErrorsGoToTheLog) {
  startDevice();
  const std::pair<std::vector<std::string>, const char *> Cases[] = {
      {{makeCallerPtx()}, "unresolved symbol 'fetch'"},
      {{makeLibraryPtx(), makeLibraryPtx()}, "'fetch' is defined twice"},
      {{makeKernelText("bra nowhere;")}, "unknown symbol 'nowhere'"},
      {{makeKernelText("mov.b32 r8, 0;")}, "unknown symbol 'r8'"},
      {{makePtxHeader(100)}, "cannot run sm_100 code on sm_90"},
      {{makePtxHeader() + ".const .b8 big[65537];"}, "constant memory"}};
  for (const auto &[Files, Message] : Cases) {
    Linked L = linkFiles(Files);
    CHECK_FAILS(L.Result, INVALID_PTX);
    CHECK(L.Log.find(Message) != std::string::npos);
  }
  CHECK(!wasReported("polylift-sim"));
}

TEST(truncatedFilesAreRejected) {
  startDevice();
  for (size_t Length = 0; Length < makeLibraryPtx().size(); ++Length) {
    Linked L = linkFiles({makeCallerPtx(), makeLibraryPtx().substr(0, Length)});
    CHECK(L.Result != CUDA_SUCCESS && !L.Log.empty());
  }
}

TEST(damagedFilesLoadOrAreRejected) {
  startDevice();
  std::mt19937 Random(1);
  for (int Round = 0; Round < 3000; ++Round) {
    std::vector Files = {makeCallerPtx(), makeLibraryPtx()};
    std::string &Text = Files[Round % 2];
    std::string Piece = Text.substr(Random() % Text.size(), Random() % 8);
    size_t Where = Random() % Text.size();
    Text.replace(Where, Random() % 8, Piece);
    Linked L = linkFiles(Files);
    CUfunction Kernel = nullptr;
    CHECK(L.Result
              ? !L.Log.empty()
              : cuModuleGetFunction(&Kernel, L.Module, "kernel") || Kernel);
  }
}

TEST(recursionIsRejected) {
  startDevice();
  CUfunction Kernel = nullptr;
  Linked L =
      linkFiles({makeKernelText("call self;", ".func self() { call self; }")});
  CHECK_FAILS(cuModuleGetFunction(&Kernel, L.Module, "kernel"), NOT_SUPPORTED);
  CHECK(wasReported("'self' is recursive"));
}

TEST(olderDeviceAndDriver) {
  setenv("POLYLIFT_SIM_ARCH", "75", 1);
  setenv("POLYLIFT_SIM_DRIVER_VERSION", "12000", 1);
  startDevice();
  int Minor = 0;
  CHECK_OK(cuDeviceGetAttribute(&Minor, 76, 0));
  CHECK(Minor == 5);
  CHECK_OK(linkFiles({makePtxHeader(75)}).Result);
  CHECK_FAILS(linkFiles({makePtxHeader(80)}).Result, INVALID_PTX);
  CHECK_FAILS(linkFiles({".version 8.1 .target sm_75"}).Result,
              UNSUPPORTED_PTX_VERSION);
}

PORTABLE_TEST(launchLimits) {
  startDevice();
  CUfunction Kernel = loadKernel(makeKernelText("ret;"));
  CHECK_FAILS(run(Kernel, {0, 1}, 0L), INVALID_VALUE);
  CHECK_FAILS(run(Kernel, {1, 1025}, 0L), INVALID_VALUE);
  CHECK_OK(run(Kernel, {1, 1024, 48 << 10}, 0L));
  CHECK_FAILS(run(Kernel, {1, 1, 100 << 10}, 0L), INVALID_VALUE);
  constexpr int OptIn = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CHECK_FAILS(cuFuncSetAttribute(Kernel, OptIn, 228 << 10), INVALID_VALUE);
  CHECK_OK(cuFuncSetAttribute(Kernel, OptIn, 100 << 10));

  int Processors = 0;
  int Each = 0;
  CHECK_OK(cuDeviceGetAttribute(&Processors, 16, 0));
  CHECK_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&Each, Kernel, 64,
                                                       100 << 10));
  CHECK(Each == 2);
  unsigned Fits = Processors * Each;
  CHECK_OK(run(Kernel, {Fits, 64, 100 << 10, true}, 0L));
  CHECK_FAILS(run(Kernel, {Fits + 1, 64, 100 << 10, true}, 0L),
              COOPERATIVE_LAUNCH_TOO_LARGE);
}

TEST(kernelLimits) {
  startDevice();
  CUfunction Kernel =
      loadKernel(makePtxHeader() + ".entry kernel() .maxntid 64 {}");
  CHECK_OK(run(Kernel, {1, 64}, 0));
  CHECK_FAILS(run(Kernel, {1, 65}, 0), INVALID_VALUE);
  for (const std::string &Ptx :
       {makePtxHeader() + ".entry kernel(.param .b8 a[4097]) {}",
        makeKernelText(".shared .b8 s[49153]; st.shared.b8 [s], 0;")})
    CHECK_FAILS(cuModuleGetFunction(&Kernel, linkFiles({Ptx}).Module, "kernel"),
                INVALID_PTX);
}

PORTABLE_TEST(eachThreadNeedsTheContext) {
  CUdeviceptr Data = 0;
  CHECK_FAILS(cuMemAlloc_v2(&Data, 4), NOT_INITIALIZED);
  CUcontext Context = startDevice();
  CUfunction Kernel = loadKernel(makeKernelText("red.add.u32 [l0], 1;"));
  Data = upload<int>({0});
  std::vector<std::jthread> Threads(4);
  for (std::jthread &Each : Threads)
    Each = std::jthread([=] {
      CHECK_FAILS(cuCtxSynchronize(), INVALID_CONTEXT);
      CHECK_OK(cuCtxSetCurrent(Context));
      for (int N = 0; N < 100; ++N)
        CHECK_OK(run(Kernel, {2, 5}, Data));
    });
  Threads.clear();
  CHECK(download<int>(Data, 1)[0] == 4000);
}

PORTABLE_TEST(unusableInAForkedChild) {
  startDevice();
  CUdeviceptr Data = 0;
  pid_t Child = fork();
  if (Child == 0)
    _exit(cuMemAlloc_v2(&Data, 4));
  int Status = 0;
  CHECK(waitpid(Child, &Status, 0) == Child);
  CHECK(WEXITSTATUS(Status) == CUDA_ERROR_NOT_INITIALIZED);
  CHECK_OK(cuMemAlloc_v2(&Data, 4));
}

TEST(noDevice) {
  setenv("POLYLIFT_SIM_DEVICES", "0", 1);
  const char *Name = nullptr;
  CHECK_OK(cuGetErrorName(cuInit(0), &Name));
  CHECK(Name == std::string("CUDA_ERROR_NO_DEVICE"));
}

TEST(secondDevice) {
  setenv("POLYLIFT_SIM_DEVICES", "2", 1);
  CUcontext Context = startDevice();
  CUfunction OnFirst = loadKernel(makeKernelText("ret;"));
  int Device = 0;
  CHECK_FAILS(cuDeviceGet(&Device, 2), INVALID_DEVICE);
  CHECK_OK(cuDevicePrimaryCtxRetain(&Context, 1));
  CHECK_OK(cuCtxPushCurrent_v2(Context));
  CHECK_FAILS(run(OnFirst, {}, 0L), INVALID_HANDLE);
  CHECK_OK(cuCtxPopCurrent_v2(&Context));
  CHECK_OK(run(OnFirst, {}, 0L));
}

TEST(injectedFailures) {
  setenv("POLYLIFT_SIM_FAIL", "cuMemAlloc:2,any:7,cuEventCreate:1+", 1);
  startDevice(); // Three calls.
  CUdeviceptr Data = 0;
  CUevent Event = nullptr;
  CHECK_OK(cuMemAlloc_v2(&Data, 4));
  CHECK_FAILS(cuMemAlloc_v2(&Data, 4), OUT_OF_MEMORY);
  CHECK_OK(cuMemAlloc_v2(&Data, 4));
  CHECK_FAILS(cuCtxSynchronize(), UNKNOWN);
  CHECK_OK(cuCtxSynchronize());
  CHECK_FAILS(cuEventCreate(&Event, 0), UNKNOWN);
  CHECK_FAILS(cuEventCreate(&Event, 0), UNKNOWN);
}

TEST(injectedFaultIsSticky) {
  setenv("POLYLIFT_SIM_FAIL", "cuCtxSynchronize:1:700", 1);
  startDevice();
  CHECK_FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
  CHECK_FAILS(cuStreamSynchronize(nullptr), ILLEGAL_ADDRESS);
}

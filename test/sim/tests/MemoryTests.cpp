// Allocation, mapping, copies and their timing.
#include "tests/Test.h"

#include <cstring>

constexpr size_t Page = 2 << 20;
constexpr CUmemLocation Device = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
constexpr CUmemAllocationProp OnDevice = {
    CU_MEM_ALLOCATION_TYPE_PINNED, 0, Device, nullptr, {}};

static void mapPage(CUdeviceptr Address) {
  uint64_t Handle = 0;
  CHECK_OK(cuMemCreate(&Handle, Page, &OnDevice, 0));
  CHECK_OK(cuMemMap(Address, Page, 0, Handle, 0));
  CHECK_OK(cuMemRelease(Handle));
}

static void setAccess(CUdeviceptr Address, size_t Bytes, int Flags) {
  CUmemAccessDesc Access = {Device, Flags};
  CHECK_OK(cuMemSetAccess(Address, Bytes, &Access, 1));
}

TEST(deviceMemoryStartsPoisoned) {
  startDevice();
  CUdeviceptr Data = 0;
  CHECK_OK(cuMemAlloc_v2(&Data, 8));
  CHECK(download<int>(Data, 2) == std::vector{-1, -1});
}

PORTABLE_TEST(copiesAreBoundsChecked) {
  startDevice();
  char Bytes[9] = {};
  CUdeviceptr Data = upload<long>({0});
  CHECK_FAILS(cuMemcpyHtoD_v2(Data, Bytes, 9), INVALID_VALUE);
  CHECK_FAILS(cuMemcpyDtoH_v2(Bytes, Data + 1, 8), INVALID_VALUE);
  CHECK_OK(cuMemFree_v2(Data));
  CHECK_FAILS(cuMemFree_v2(Data), INVALID_VALUE);
}

TEST(freeRecoversFromOutOfMemory) {
  setenv("POLYLIFT_SIM_MEMORY", "3000000", 1);
  startDevice();
  CUdeviceptr Window = 0;
  CUdeviceptr Data = 0;
  size_t Free = 0;
  size_t Total = 0;
  CHECK_OK(cuMemAddressReserve(&Window, Page, 0, 0, 0));
  mapPage(Window);
  CHECK_OK(cuMemGetInfo_v2(&Free, &Total));
  CHECK(Total == 3000000 && Free == Total - Page);
  CHECK_FAILS(cuMemAlloc_v2(&Data, Free + 1), OUT_OF_MEMORY);
  CHECK_OK(cuMemUnmap(Window, Page));
  CHECK_OK(cuMemAlloc_v2(&Data, Total));
}

PORTABLE_TEST(copiesCrossAdjacentMappings) {
  startDevice();
  constexpr size_t Reserved = size_t(16) << 40;
  CUdeviceptr Window = 0;
  CHECK_OK(cuMemAddressReserve(&Window, Reserved, 0, 0, 0));
  CUdeviceptr Seam = Window + Reserved / 2;
  mapPage(Seam - Page);
  mapPage(Seam);
  setAccess(Seam - Page, 2 * Page, 3);
  CHECK_OK(cuMemcpyHtoD_v2(Seam - 4, std::vector{1, 2}.data(), 8));
  CHECK_OK(run(loadKernel(makeKernelText(
                   "mad.wide.u32 l0, r0, 4, l0; red.add.u32 [l0], 10;")),
               {1, 2}, Seam - 4));
  CHECK(download<int>(Seam - 4, 2) == std::vector{11, 12});
  CHECK_OK(cuMemUnmap(Seam - Page, 2 * Page));
  CHECK_OK(cuMemAddressFree(Window, Reserved));
}

TEST(mappingRulesAreEnforced) {
  startDevice();
  CUdeviceptr Window = 0;
  uint64_t Handle = 0;
  CHECK_OK(cuMemAddressReserve(&Window, 2 * Page, 0, 0, 0));
  CHECK_FAILS(cuMemCreate(&Handle, Page / 2, &OnDevice, 0), INVALID_VALUE);
  CHECK_OK(cuMemCreate(&Handle, Page, &OnDevice, 0));
  CHECK_FAILS(cuMemMap(Window + 2 * Page, Page, 0, Handle, 0), INVALID_VALUE);
  CHECK_OK(cuMemMap(Window, Page, 0, Handle, 0));
  CHECK_FAILS(cuMemMap(Window, Page, 0, Handle, 0), INVALID_VALUE);
  CHECK_FAILS(cuMemUnmap(Window, 2 * Page), INVALID_VALUE);
  CHECK_FAILS(cuMemsetD8_v2(Window, 0, 1), INVALID_VALUE);
  CUfunction Writer = loadKernel(makeKernelText("st.b8 [l0], 1;"));
  setAccess(Window, Page, 3);
  CHECK_OK(run(Writer, {}, Window));
  setAccess(Window, Page, 1);
  CHECK_FAILS(run(Writer, {}, Window), ILLEGAL_ADDRESS);
  CHECK(wasReported("read-only"));
}

PORTABLE_TEST(rectangles) {
  startDevice();
  CUdeviceptr Data = upload(std::vector<short>(9));
  std::vector<short> Source = {1, 2, 3, 4};
  CUDA_MEMCPY2D Copy = {
      {0, 0, CU_MEMORYTYPE_HOST, Source.data(), 0, nullptr, 4},
      {2, 1, CU_MEMORYTYPE_DEVICE, nullptr, Data, nullptr, 6},
      4,
      2};
  CHECK_OK(cuMemsetD2D16Async(Data, 6, 7, 1, 2, nullptr));
  CHECK_OK(cuMemcpy2DAsync_v2(&Copy, nullptr));
  CHECK_OK(cuMemcpyDtoDAsync_v2(Data + 2, Data + 16, 2, nullptr));
  CHECK(download<short>(Data, 9) ==
        std::vector<short>{7, 4, 0, 7, 1, 2, 0, 3, 4});
}

PORTABLE_TEST(kernelsAccessPageLockedMemory) {
  startDevice();
  CUfunction Kernel = loadKernel(makeKernelText("st.b32 [l0], 42;"));
  static int Registered;
  void *Allocated = nullptr;
  CHECK_OK(cuMemHostAlloc(&Allocated, 4, 2));
  CHECK_OK(cuMemHostRegister_v2(&Registered, 4, 2));
  CHECK_FAILS(cuMemHostRegister_v2(&Registered, 4, 2),
              HOST_MEMORY_ALREADY_REGISTERED);
  for (int *Host : {&Registered, static_cast<int *>(Allocated)}) {
    CUdeviceptr Address = 0;
    CHECK_OK(cuMemHostGetDevicePointer_v2(&Address, Host, 0));
    CHECK_OK(run(Kernel, {}, Address));
    CHECK(*Host == 42);
  }
  CHECK_OK(cuMemHostUnregister(&Registered));
  CHECK_OK(cuMemFreeHost(Allocated));
}

TEST(queuedWorkRunsOnlyWhenAwaited) {
  startDevice();
  CUdeviceptr Data = upload<char>({5});
  void *Pinned = nullptr;
  CUstream Stream = nullptr;
  CUevent Halfway = nullptr;
  CHECK_OK(cuMemAllocHost_v2(&Pinned, 2));
  CHECK_OK(cuStreamCreate(&Stream, 1));
  CHECK_OK(cuEventCreate(&Halfway, 0));
  char *Host = static_cast<char *>(std::memset(Pinned, 0, 2));
  CHECK_OK(cuMemcpyDtoHAsync_v2(Host, Data, 1, Stream));
  CHECK_OK(cuEventRecord(Halfway, Stream));
  CHECK_OK(cuMemcpyDtoHAsync_v2(Host + 1, Data, 1, Stream));
  CHECK(Host[0] == 0);
  CHECK_OK(cuEventSynchronize(Halfway));
  CHECK(Host[0] == 5 && Host[1] == 0);
  CHECK_FAILS(cuStreamQuery(Stream), NOT_READY);
  CHECK_OK(cuStreamQuery(Stream));
  CHECK(Host[1] == 5);
}

TEST(streamsReorderWithoutEvents) {
  startDevice();
  CUstream Writer = nullptr, Reader = nullptr;
  CUevent Written = nullptr;
  CHECK_OK(cuStreamCreate(&Writer, 1));
  CHECK_OK(cuStreamCreate(&Reader, 1));
  CHECK_OK(cuEventCreate(&Written, 0));
  CUdeviceptr Data = upload<char>({5});
  CHECK_OK(cuMemsetD8Async(Data, 6, 1, Writer));
  CHECK_OK(cuEventRecord(Written, Writer));
  char Seen = 0;
  CHECK_OK(cuMemcpyDtoHAsync_v2(&Seen, Data, 1, Reader));
  CHECK(Seen == 5);
  CHECK_OK(cuStreamWaitEvent(Reader, Written, 0));
  CHECK_OK(cuMemcpyDtoHAsync_v2(&Seen, Data, 1, Reader));
  CHECK(Seen == 6);
}

// Entry points that size and launch kernels.
#include "driver/Driver.h"

#include <algorithm>

using namespace sim;

CUresult cuFuncGetAttribute(int *Value, int Attribute, CUfunction Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    const LoadedKernel &K = D.Kernels[Handle];
    const uint64_t Values[] = {
        K.Code->Source->MaxThreads,
        K.Code->SharedBytes,
        0, // Constant bytes.
        K.Code->LocalBytes,
        32, // Registers: few enough never to limit occupancy.
        K.Code->Source->Target,
        D.Config.Architecture,
        0, // Cache mode.
        K.DynamicSharedLimit,
    };
    require(static_cast<size_t>(Attribute) < std::size(Values),
            "this attribute is not simulated");
    checkedDeref(Value) = static_cast<int>(Values[Attribute]);
  });
}

CUresult cuFuncSetAttribute(CUfunction Handle, int Attribute, int Value) {
  return runEntryPoint(__func__, [&](Driver &D) {
    constexpr int PreferredCarveout = 9;
    LoadedKernel &K = D.Kernels[Handle];
    if (Attribute == PreferredCarveout)
      return;
    require(Attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            "this attribute cannot be set");
    require(Value >= 0 && K.Code->SharedBytes + Value <=
                              D.Config.getSharedBytesPerBlock(),
            "more shared memory than the device has");
    K.DynamicSharedLimit = Value;
  });
}

static uint64_t getBlocksPerProcessor(const Settings &Config,
                                      const LoadedKernel &K, uint64_t Threads,
                                      uint64_t SharedBytes) {
  if (Threads > K.Code->Source->MaxThreads ||
      SharedBytes > K.DynamicSharedLimit)
    return 0;
  uint64_t Reserved =
      Config.getSharedBytesPerProcessor() - Config.getSharedBytesPerBlock();
  uint64_t Shared = K.Code->SharedBytes + SharedBytes + Reserved;
  return std::min(
      {Config.getBlocksPerProcessor(),
       Config.getThreadsPerProcessor() / alignTo(Threads, WarpSize),
       Config.getSharedBytesPerProcessor() / std::max<uint64_t>(Shared, 1)});
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                     CUfunction Handle,
                                                     int Threads,
                                                     size_t SharedBytes) {
  return runEntryPoint(__func__, [&](Driver &D) {
    require(Threads > 0, "a block needs threads");
    checkedDeref(Blocks) = static_cast<int>(getBlocksPerProcessor(
        D.Config, D.Kernels[Handle], Threads, SharedBytes));
  });
}

static void checkLaunchDimensions(const Launch &Job, const LoadedKernel &K) {
  auto Within = [](Extent Size, Extent Limit) {
    return Size.X <= Limit.X && Size.Y <= Limit.Y && Size.Z <= Limit.Z &&
           Size.count() > 0;
  };
  const Function &Entry = *K.Code->Source;
  require(Within(Job.Grid, {INT32_MAX, 65535, 65535}), "bad grid size");
  require(Within(Job.Block, {1024, 1024, 64}) && Job.Block.count() <= 1024,
          "bad block size");
  require(Job.Block.count() <= Entry.MaxThreads &&
              Job.Block.count() >= Entry.RequiredThreads,
          "the block size breaks the kernel's .maxntid or .reqntid");
  require(Job.DynamicSharedBytes <= K.DynamicSharedLimit,
          "more shared memory than the kernel has opted in to");
}

static std::vector<uint8_t> packParameters(const Kernel &Code,
                                           void **Parameters, void **Extra) {
  std::vector<uint8_t> Packed(Code.ParameterBytes,
                              static_cast<uint8_t>(Poison));
  if (!Extra) {
    require(Parameters || Packed.empty(), "the kernel needs parameters");
    for (auto [Offset, Size] : Code.Parameters)
      std::memcpy(Packed.data() + Offset, *Parameters++, Size);
    return Packed;
  }
  require(!Parameters, "parameters are given twice");
  const uint8_t *Buffer = nullptr;
  size_t Size = 0;
  for (; Extra[0]; Extra += 2) {
    constexpr uintptr_t BufferPointer = 1;
    if (std::bit_cast<uintptr_t>(Extra[0]) == BufferPointer)
      Buffer = static_cast<const uint8_t *>(Extra[1]);
    else
      Size = *static_cast<const size_t *>(Extra[1]);
  }
  require(Buffer && Size == Packed.size(),
          "the parameter buffer has the wrong size");
  return {Buffer, Buffer + Size};
}

static CUresult launch(const char *Call, bool Cooperative, CUfunction Handle,
                       Launch Job, CUstream Queue, void **Parameters,
                       void **Extra) {
  return runEntryPoint(Call, [&](Driver &D) {
    const LoadedKernel &K = D.Kernels[Handle];
    require(K.Owner == &D.getCurrentContext(),
            "the kernel belongs to another context", CUDA_ERROR_INVALID_HANDLE);
    checkLaunchDimensions(Job, K);
    Job.Code = K.Code.get();
    Job.BranchLimit = D.Config.WatchdogBranches;
    Job.Parameters = packParameters(*K.Code, Parameters, Extra);
    Job.ResidentBlocks = D.Config.Processors *
                         getBlocksPerProcessor(D.Config, K, Job.Block.count(),
                                               Job.DynamicSharedBytes);
    require(!Cooperative || Job.Grid.count() <= Job.ResidentBlocks,
            "the cooperative grid does not fit on the device",
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    D.getCurrentContext().enqueue(
        Queue,
        [&D, Queued = std::move(Job)]() mutable { D.Machine.run(Queued); });
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned SharedBytes, CUstream Queue,
                        void **Parameters, void **Extra) {
  return launch(__func__, false, Handle,
                {{GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, SharedBytes},
                Queue, Parameters, Extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction Handle, unsigned GridX,
                                   unsigned GridY, unsigned GridZ,
                                   unsigned BlockX, unsigned BlockY,
                                   unsigned BlockZ, unsigned SharedBytes,
                                   CUstream Queue, void **Parameters) {
  return launch(__func__, true, Handle,
                {{GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, SharedBytes},
                Queue, Parameters, nullptr);
}

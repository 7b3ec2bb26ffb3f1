// Entry points for start-up, devices and contexts.
#include "driver/Driver.h"

using namespace sim;

CUresult cuInit(unsigned Flags) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        require(Flags == 0, "flags must be zero");
        require(D.Config.Devices, "", CUDA_ERROR_NO_DEVICE);
        D.Initialised = true;
        if (const char *Count = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
            Count && D.Config.Trace)
          std::fprintf(stderr, "polylift-sim: work queues: %s\n", Count);
      },
      Requirement::Nothing);
}

CUresult cuDriverGetVersion(int *Version) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkedDeref(Version) = static_cast<int>(D.Config.DriverVersion);
      },
      Requirement::Nothing);
}

static CUresult describe(CUresult Code, bool AsName, const char **Result) {
  if (!Result)
    return CUDA_ERROR_INVALID_VALUE;
  *Result = nullptr;
  switch (Code) {
#define SIM_CASE(Name, Value, Text)                                            \
  case Value:                                                                  \
    *Result = AsName ? "CUDA_" #Name : (Text);                                 \
    return CUDA_SUCCESS;
    SIM_RESULTS(SIM_CASE)
#undef SIM_CASE
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult Code, const char **Name) {
  return describe(Code, true, Name);
}

CUresult cuGetErrorString(CUresult Code, const char **Text) {
  return describe(Code, false, Text);
}

CUresult cuDeviceGetCount(int *Count) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkedDeref(Count) = static_cast<int>(D.Config.Devices);
      },
      Requirement::Init);
}

/// Enters a call that names its device instead of using the current context.
template <class Fn>
static CUresult runOnDevice(const char *Name, int Device, Fn Body) {
  return runEntryPoint(
      Name, [&](Driver &D) { Body(D, D.getContext(Device)); },
      Requirement::Init);
}

CUresult cuDeviceGet(int *Device, int Ordinal) {
  return runOnDevice(__func__, Ordinal, [&](Driver &, Context &) {
    checkedDeref(Device) = Ordinal;
  });
}

CUresult cuDeviceGetName(char *Name, int Length, int Device) {
  return runOnDevice(__func__, Device, [&](Driver &, Context &) {
    require(Length > 0, "the name buffer's length must be positive");
    std::snprintf(&checkedDeref(Name), Length, "PolyLift simulator");
  });
}

/// Clocks and widths are those of a large GPU, so that a cost model behaves as
/// it would on one.
static uint64_t getAttribute(const Settings &Config, int Attribute) {
  switch (Attribute) {
  case 1: // MAX_THREADS_PER_BLOCK
  case 2: // MAX_BLOCK_DIM_X
  case 3: // MAX_BLOCK_DIM_Y
    return 1024;
  case 4: // MAX_BLOCK_DIM_Z
    return 64;
  case 5:  // MAX_GRID_DIM_X
  case 11: // MAX_PITCH
    return INT32_MAX;
  case 6: // MAX_GRID_DIM_Y
  case 7: // MAX_GRID_DIM_Z
    return 65535;
  case 8: // MAX_SHARED_MEMORY_PER_BLOCK
    return DefaultSharedLimit;
  case 9:  // TOTAL_CONSTANT_MEMORY
  case 12: // MAX_REGISTERS_PER_BLOCK
  case 82: // MAX_REGISTERS_PER_MULTIPROCESSOR
    return 65536;
  case 10: // WARP_SIZE
    return WarpSize;
  case 13: // CLOCK_RATE
    return 1980000;
  case 16: // MULTIPROCESSOR_COUNT
    return Config.Processors;
  case 17: // KERNEL_EXEC_TIMEOUT
    return Config.WatchdogBranches != 0;
  case 18: // INTEGRATED
  case 20: // COMPUTE_MODE
  case 83: // MANAGED_MEMORY
    return 0;
  case 19: // CAN_MAP_HOST_MEMORY
  case 40: // ASYNC_ENGINE_COUNT
  case 41: // UNIFIED_ADDRESSING
  case 95: // COOPERATIVE_LAUNCH
  case 99: // HOST_REGISTER_SUPPORTED
    return 1;
  case 102: // VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED
    return Config.HasVirtualMemory;
  case 36: // MEMORY_CLOCK_RATE
    return 2619000;
  case 37: // GLOBAL_MEMORY_BUS_WIDTH
    return 5120;
  case 38: // L2_CACHE_SIZE
    return 50 << 20;
  case 39: // MAX_THREADS_PER_MULTIPROCESSOR
    return Config.getThreadsPerProcessor();
  case 75: // COMPUTE_CAPABILITY_MAJOR
    return Config.Architecture / 10;
  case 76: // COMPUTE_CAPABILITY_MINOR
    return Config.Architecture % 10;
  case 81: // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
    return Config.getSharedBytesPerProcessor();
  case 87: // SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
    return Config.DoubleRatio;
  case 97: // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    return Config.getSharedBytesPerBlock();
  case 106: // MAX_BLOCKS_PER_MULTIPROCESSOR
    return Config.getBlocksPerProcessor();
  default:
    throw Error(CUDA_ERROR_INVALID_VALUE,
                "attribute " + std::to_string(Attribute) + " is not simulated");
  }
}

CUresult cuDeviceGetAttribute(int *Value, int Attribute, int Device) {
  return runOnDevice(__func__, Device, [&](Driver &D, Context &) {
    checkedDeref(Value) = static_cast<int>(getAttribute(D.Config, Attribute));
  });
}

CUresult cuDeviceTotalMem_v2(size_t *Bytes, int Device) {
  return runOnDevice(__func__, Device, [&](Driver &D, Context &) {
    checkedDeref(Bytes) = D.Config.MemoryBytes;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Handle, int Device) {
  return runOnDevice(__func__, Device, [&](Driver &, Context &Primary) {
    checkedDeref(Handle) = &Primary;
    Primary.Device = Device;
    ++Primary.Retains;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(int Device) {
  return runOnDevice(__func__, Device, [&](Driver &, Context &Primary) {
    require(Primary.Retains, "not retained", CUDA_ERROR_INVALID_CONTEXT);
    --Primary.Retains;
  });
}

/// As on a GPU, memory from cuMemCreate outlives the context.
CUresult cuDevicePrimaryCtxReset_v2(int Device) {
  return runOnDevice(__func__, Device, [&](Driver &D, Context &Primary) {
    Primary.Pending.clear();
    Primary.Fault = CUDA_SUCCESS;
    Primary.Streams.clear();
    D.Events.clear();
    D.Kernels.clear();
    D.Modules.clear();
    D.Addresses.removeAll(Region::Allocated);
    D.Addresses.removeAll(Region::Pinned);
  });
}

CUresult cuDevicePrimaryCtxGetState(int Device, unsigned *Flags, int *Active) {
  return runOnDevice(__func__, Device, [&](Driver &, Context &Primary) {
    checkedDeref(Flags) = 0;
    checkedDeref(Active) = Primary.Retains != 0;
  });
}

static Context *lookUpContext(Driver &D, CUcontext Handle) {
  for (Context &Each : D.Contexts)
    if (&Each == Handle)
      return &Each;
  throw Error(CUDA_ERROR_INVALID_CONTEXT, "invalid context");
}

CUresult cuCtxSetCurrent(CUcontext Handle) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        Context *New = Handle ? lookUpContext(D, Handle) : nullptr;
        ContextStack &Stack = getContextStack();
        Stack.Depth -= Stack.Depth > 0;
        if (New)
          Stack.Items[Stack.Depth++] = New;
      },
      Requirement::Init);
}

CUresult cuCtxGetCurrent(CUcontext *Handle) {
  return runEntryPoint(
      __func__,
      [&](Driver &) {
        const ContextStack &Stack = getContextStack();
        checkedDeref(Handle) =
            Stack.Depth ? Stack.Items[Stack.Depth - 1] : nullptr;
      },
      Requirement::Init);
}

CUresult cuCtxPushCurrent_v2(CUcontext Handle) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        Context *New = lookUpContext(D, Handle);
        ContextStack &Stack = getContextStack();
        require(Stack.Depth < Stack.Items.size(),
                "too many contexts are pushed");
        Stack.Items[Stack.Depth++] = New;
      },
      Requirement::Init);
}

CUresult cuCtxPopCurrent_v2(CUcontext *Handle) {
  return runEntryPoint(
      __func__,
      [&](Driver &) {
        ContextStack &Stack = getContextStack();
        require(Stack.Depth, "no context to pop", CUDA_ERROR_INVALID_CONTEXT);
        --Stack.Depth;
        if (Handle)
          *Handle = Stack.Items[Stack.Depth];
      },
      Requirement::Init);
}

CUresult cuCtxGetDevice(int *Device) {
  return runEntryPoint(__func__, [&](Driver &D) {
    checkedDeref(Device) = D.getCurrentContext().Device;
  });
}

// Entry points that copy and fill memory. Each is a rectangle of rows.
#include "driver/Driver.h"

using namespace sim;

namespace {

struct Rows {
  bool OnHost;
  uint64_t First;
  uint64_t Pitch = 0;

  uint64_t operator[](uint64_t Row) const { return First + Row * Pitch; }
};

struct Transfer {
  Rows To;
  Rows From;
  uint64_t Width;
  uint64_t Height = 1;
};

Rows makeHostRows(const void *Address) { return {true, toBits(Address)}; }
Rows makeDeviceRows(CUdeviceptr Address) { return {false, Address}; }

/// Throws unless the rows are accessible. Returns whether they are pageable.
bool check(const Memory &Addresses, Rows Side, uint64_t Width, uint64_t Height,
           Rights Needed) {
  require(Height <= 1 || (Side.Pitch >= Width && Side.Pitch <= INT32_MAX),
          "bad pitch");
  if (!Side.OnHost) {
    for (uint64_t Row = 0; Row < Height; ++Row)
      Addresses.check(Side[Row], Width, Needed);
    require(Height <= 1 ||
                Side[Height - 1] + Width <= Addresses.find(Side.First)->End,
            "the rows lie in more than one allocation");
    return false;
  }
  require(Side.First, "null pointer");
  const Region *Found = Addresses.find(Side.First);
  require(!Found ||
              (Found->isHostMemory() && Side[Height - 1] + Width <= Found->End),
          "the host range is device memory, or only partly page-locked");
  return !Found;
}

void performTransfer(const Memory &Addresses, const Transfer &T) {
  std::vector<uint8_t> Buffer(T.From.OnHost || T.To.OnHost ? 0 : T.Width);
  for (uint64_t Row = 0; Row < T.Height; ++Row) {
    void *To = T.To.OnHost ? fromBits<void *>(T.To[Row]) : Buffer.data();
    void *From = T.From.OnHost ? fromBits<void *>(T.From[Row]) : To;
    if (!T.From.OnHost)
      Addresses.read(T.From[Row], To, T.Width);
    if (!T.To.OnHost)
      Addresses.write(T.To[Row], From, T.Width);
    else if (T.From.OnHost)
      std::memcpy(To, From, T.Width);
  }
}

/// With no stream, or with pageable memory, the copy is done on return.
void copy(Driver &D, const Transfer &T, std::optional<CUstream> Queue) {
  if (!T.Width || !T.Height)
    return;
  bool FromPageable = check(D.Addresses, T.From, T.Width, T.Height, ReadOnly);
  bool ToPageable = check(D.Addresses, T.To, T.Width, T.Height, ReadWrite);
  uint64_t Work = D.getCurrentContext().enqueue(
      Queue.value_or(nullptr), [&D, T] { performTransfer(D.Addresses, T); });
  if (!Queue || FromPageable || ToPageable)
    D.getCurrentContext().finishUpTo(Work);
}

CUresult copy(const char *Call, const Transfer &T,
              std::optional<CUstream> Queue = std::nullopt) {
  return runEntryPoint(Call, [&](Driver &D) { copy(D, T, Queue); });
}

Rows makeRows(const CUDA_MEMCPY2D::Side &Side) {
  require(Side.MemoryType == CU_MEMORYTYPE_HOST ||
              Side.MemoryType == CU_MEMORYTYPE_DEVICE,
          "only host and device memory are simulated");
  bool OnHost = Side.MemoryType == CU_MEMORYTYPE_HOST;
  uint64_t Base = OnHost ? toBits(Side.Host) : Side.Device;
  return {OnHost, Base + Side.Y * Side.Pitch + Side.XInBytes, Side.Pitch};
}

CUresult copy2D(const char *Call, const CUDA_MEMCPY2D *Copy,
                std::optional<CUstream> Queue) {
  return runEntryPoint(Call, [&](Driver &D) {
    const CUDA_MEMCPY2D &C = checkedDeref(Copy);
    copy(D, {makeRows(C.To), makeRows(C.From), C.WidthInBytes, C.Height},
         Queue);
  });
}

template <class T>
CUresult fill(const char *Call, Rows To, T Value, uint64_t Count,
              uint64_t Height, CUstream Queue) {
  return runEntryPoint(Call, [&](Driver &D) {
    require((To.First | To.Pitch) % sizeof(T) == 0,
            "misaligned address or pitch");
    require(Count <= UINT64_MAX / sizeof(T), "the count is too large");
    check(D.Addresses, To, Count * sizeof(T), Height, ReadWrite);
    D.getCurrentContext().enqueue(Queue, [=, &D] {
      std::vector<T> Pattern(std::min<uint64_t>(Count, 4096), Value);
      for (uint64_t Row = 0; Row < Height; ++Row)
        for (uint64_t Done = 0; Done < Count; Done += Pattern.size())
          D.Addresses.write(To[Row] + Done * sizeof(T), Pattern.data(),
                            std::min(Pattern.size(), Count - Done) * sizeof(T));
    });
  });
}

} // namespace

CUresult cuMemcpyHtoD_v2(CUdeviceptr To, const void *From, size_t Bytes) {
  return copy(__func__, {makeDeviceRows(To), makeHostRows(From), Bytes});
}

CUresult cuMemcpyDtoH_v2(void *To, CUdeviceptr From, size_t Bytes) {
  return copy(__func__, {makeHostRows(To), makeDeviceRows(From), Bytes});
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr To, CUdeviceptr From, size_t Bytes) {
  return copy(__func__, {makeDeviceRows(To), makeDeviceRows(From), Bytes});
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *Copy) {
  return copy2D(__func__, Copy, std::nullopt);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr To, const void *From, size_t Bytes,
                              CUstream Queue) {
  return copy(__func__, {makeDeviceRows(To), makeHostRows(From), Bytes}, Queue);
}

CUresult cuMemcpyDtoHAsync_v2(void *To, CUdeviceptr From, size_t Bytes,
                              CUstream Queue) {
  return copy(__func__, {makeHostRows(To), makeDeviceRows(From), Bytes}, Queue);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr To, CUdeviceptr From, size_t Bytes,
                              CUstream Queue) {
  return copy(__func__, {makeDeviceRows(To), makeDeviceRows(From), Bytes},
              Queue);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *Copy, CUstream Queue) {
  return copy2D(__func__, Copy, Queue);
}

#define SIM_DEFINE_MEMSETS(Bits)                                               \
  CUresult cuMemsetD##Bits##_v2(CUdeviceptr To, uint##Bits##_t Value,          \
                                size_t Count) {                                \
    return fill(__func__, makeDeviceRows(To), Value, Count, 1, nullptr);       \
  }                                                                            \
  CUresult cuMemsetD##Bits##Async(CUdeviceptr To, uint##Bits##_t Value,        \
                                  size_t Count, CUstream Queue) {              \
    return fill(__func__, makeDeviceRows(To), Value, Count, 1, Queue);         \
  }                                                                            \
  CUresult cuMemsetD2D##Bits##_v2(CUdeviceptr To, size_t Pitch,                \
                                  uint##Bits##_t Value, size_t Width,          \
                                  size_t Height) {                             \
    return fill(__func__, {false, To, Pitch}, Value, Width, Height, nullptr);  \
  }                                                                            \
  CUresult cuMemsetD2D##Bits##Async(CUdeviceptr To, size_t Pitch,              \
                                    uint##Bits##_t Value, size_t Width,        \
                                    size_t Height, CUstream Queue) {           \
    return fill(__func__, {false, To, Pitch}, Value, Width, Height, Queue);    \
  }
SIM_DEFINE_MEMSETS(8)
SIM_DEFINE_MEMSETS(16)
SIM_DEFINE_MEMSETS(32)

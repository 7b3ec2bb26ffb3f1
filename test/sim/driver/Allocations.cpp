// Entry points that allocate, pin and map memory.
#include "driver/Driver.h"

using namespace sim;

constexpr uint64_t Granularity = 2 << 20;

std::shared_ptr<uint8_t> sim::allocateDeviceMemory(Driver &D, uint64_t Bytes) {
  require(Bytes > 0, "the size is zero");
  require(Bytes <= D.Config.MemoryBytes - D.BytesInUse, "",
          CUDA_ERROR_OUT_OF_MEMORY);
  std::shared_ptr<uint8_t> Pages = allocatePages(Bytes);
  D.BytesInUse += Bytes;
  return {Pages.get(),
          [&D, Bytes, Pages](uint8_t *) { D.BytesInUse -= Bytes; }};
}

/// Waits for queued work first, as the driver does.
static void removeRegion(Driver &D, uint64_t Begin, Region::Origin Kind,
                         CUresult IfAbsent = CUDA_ERROR_INVALID_VALUE) {
  const Region *Found = D.Addresses.find(Begin);
  require(Found && Found->Begin == Begin && Found->Kind == Kind,
          "not the start of such an allocation", IfAbsent);
  D.finishAllContexts();
  D.Addresses.remove(Begin);
}

CUresult cuPointerGetAttribute(void *Value, int Attribute,
                               CUdeviceptr Address) {
  return runEntryPoint(__func__, [&](Driver &D) {
    constexpr int BufferId = 7;
    require(Attribute == BufferId, "this attribute is not simulated");
    const Region *Found = D.Addresses.find(Address);
    require(Found, "");
    // The Region of an allocation is never reused.
    checkedDeref(static_cast<uint64_t *>(Value)) = toBits(Found);
  });
}

CUresult cuMemGetInfo_v2(size_t *Free, size_t *Total) {
  return runEntryPoint(__func__, [&](Driver &D) {
    checkedDeref(Total) = D.Config.MemoryBytes;
    checkedDeref(Free) = D.Config.MemoryBytes - D.BytesInUse;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr *Address, size_t Bytes) {
  return runEntryPoint(__func__, [&](Driver &D) {
    require(Address, "null pointer");
    std::shared_ptr<uint8_t> Pages = allocateDeviceMemory(D, Bytes);
    *Address = D.Addresses.reserve(Bytes, 1);
    D.Addresses.add(Region::Allocated, *Address, Bytes, Pages);
  });
}

CUresult cuMemFree_v2(CUdeviceptr Address) {
  return runEntryPoint(__func__, [&](Driver &D) {
    if (Address)
      removeRegion(D, Address, Region::Allocated);
  });
}

static void allocatePinned(Driver &D, void **Host, size_t Bytes) {
  require(Host && Bytes > 0, "a null pointer or a size of zero");
  std::shared_ptr<uint8_t> Pages = allocatePages(Bytes);
  *Host = Pages.get();
  D.Addresses.add(Region::Pinned, toBits(*Host), Bytes, Pages);
}

CUresult cuMemAllocHost_v2(void **Host, size_t Bytes) {
  return runEntryPoint(__func__,
                       [&](Driver &D) { allocatePinned(D, Host, Bytes); });
}

CUresult cuMemHostAlloc(void **Host, size_t Bytes, unsigned) {
  return runEntryPoint(__func__,
                       [&](Driver &D) { allocatePinned(D, Host, Bytes); });
}

CUresult cuMemFreeHost(void *Host) {
  return runEntryPoint(__func__, [&](Driver &D) {
    removeRegion(D, toBits(Host), Region::Pinned);
  });
}

CUresult cuMemHostRegister_v2(void *Host, size_t Bytes, unsigned) {
  return runEntryPoint(__func__, [&](Driver &D) {
    require(Host && Bytes > 0, "a null pointer or a size of zero");
    require(!D.Addresses.overlaps(toBits(Host), toBits(Host) + Bytes), "",
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    D.Addresses.add(Region::Registered, toBits(Host), Bytes,
                    {static_cast<uint8_t *>(Host), [](uint8_t *) {}});
  });
}

CUresult cuMemHostUnregister(void *Host) {
  return runEntryPoint(__func__, [&](Driver &D) {
    removeRegion(D, toBits(Host), Region::Registered,
                 CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *Address, void *Host,
                                      unsigned) {
  return runEntryPoint(__func__, [&](Driver &D) {
    const Region *Found = D.Addresses.find(toBits(Host));
    require(Found && Found->isHostMemory(), "not page-locked memory");
    checkedDeref(Address) = toBits(Host);
  });
}

static void checkLocation(Driver &D, CUmemLocation Where) {
  require(Where.Type == CU_MEM_LOCATION_TYPE_DEVICE,
          "the location must be a device");
  D.getContext(Where.Id);
}

static void checkProperties(Driver &D, const CUmemAllocationProp *Properties) {
  require(checkedDeref(Properties).Type == CU_MEM_ALLOCATION_TYPE_PINNED,
          "bad allocation type");
  checkLocation(D, Properties->Location);
}

static void checkGranular(uint64_t Address, uint64_t Bytes) {
  require(Bytes > 0 && (Address | Bytes) % Granularity == 0,
          "not a multiple of the granularity");
}

CUresult cuMemGetAllocationGranularity(size_t *Bytes,
                                       const CUmemAllocationProp *Properties,
                                       int) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkProperties(D, Properties);
        checkedDeref(Bytes) = Granularity;
      },
      Requirement::Init);
}

CUresult cuMemAddressReserve(CUdeviceptr *Address, size_t Bytes,
                             size_t Alignment, CUdeviceptr Hint,
                             uint64_t Flags) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkGranular(Hint, Bytes);
        require(Address && !Flags && (Alignment & (Alignment - 1)) == 0,
                "bad pointer, flags or alignment");
        require(D.Config.HasVirtualMemory, "", CUDA_ERROR_NOT_SUPPORTED);
        uint64_t Left = D.Config.ReservableBytes;
        for (auto [Begin, End] : D.Reservations)
          Left -= End - Begin;
        require(Bytes < Left && Alignment < Left, "", CUDA_ERROR_OUT_OF_MEMORY);
        *Address = D.Addresses.reserve(Bytes, Alignment);
        D.Reservations[*Address] = *Address + Bytes;
      },
      Requirement::Init);
}

CUresult cuMemAddressFree(CUdeviceptr Address, size_t Bytes) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        auto Found = D.Reservations.find(Address);
        require(Found != D.Reservations.end() &&
                    Found->second == Address + Bytes,
                "not a whole reservation");
        require(!D.Addresses.overlaps(Address, Address + Bytes),
                "still mapped");
        D.Reservations.erase(Found);
      },
      Requirement::Init);
}

CUresult cuMemCreate(uint64_t *Handle, size_t Bytes,
                     const CUmemAllocationProp *Properties, uint64_t) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkProperties(D, Properties);
        checkGranular(0, Bytes);
        require(Handle, "null pointer");
        *Handle =
            toBits(D.Allocations.add({allocateDeviceMemory(D, Bytes), Bytes}));
      },
      Requirement::Init);
}

CUresult cuMemRelease(uint64_t Handle) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) { D.Allocations.remove(fromBits<void *>(Handle)); },
      Requirement::Init);
}

CUresult cuMemMap(CUdeviceptr Address, size_t Bytes, size_t Offset,
                  uint64_t Handle, uint64_t) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        checkGranular(Address, Bytes);
        const Driver::Pages &Backing = D.Allocations[fromBits<void *>(Handle)];
        require(Offset == 0 && Bytes == Backing.Bytes,
                "an allocation is mapped only as a whole",
                CUDA_ERROR_NOT_SUPPORTED);
        auto After = D.Reservations.upper_bound(Address);
        require(After != D.Reservations.begin() &&
                    Address + Bytes <= std::prev(After)->second,
                "outside every reservation");
        require(!D.Addresses.overlaps(Address, Address + Bytes),
                "already mapped");
        D.Addresses.add(Region::Mapped, Address, Bytes, Backing.Storage)
            .Allowed = NoAccess;
      },
      Requirement::Init);
}

/// The mappings that exactly cover a range.
static std::vector<Region> findMappings(Driver &D, uint64_t Address,
                                        uint64_t Bytes) {
  checkGranular(Address, Bytes);
  std::vector<Region> Mappings;
  for (uint64_t Next = Address; Next - Address < Bytes;
       Next = Mappings.back().End) {
    const Region *Found = D.Addresses.find(Next);
    require(Found && Found->Kind == Region::Mapped && Found->Begin == Next &&
                Found->End - Address <= Bytes,
            "the range is not made of whole mappings");
    Mappings.push_back(*Found);
  }
  return Mappings;
}

CUresult cuMemUnmap(CUdeviceptr Address, size_t Bytes) {
  // The driver need not wait for queued work, so this does not.
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        for (const Region &Mapping : findMappings(D, Address, Bytes))
          D.Addresses.remove(Mapping.Begin);
      },
      Requirement::Init);
}

CUresult cuMemSetAccess(CUdeviceptr Address, size_t Bytes,
                        const CUmemAccessDesc *Access, size_t Count) {
  return runEntryPoint(
      __func__,
      [&](Driver &D) {
        require(Count == 1,
                "the simulator grants access to one device at a time");
        checkLocation(D, checkedDeref(Access).Location);
        require(Access->Flags == NoAccess || Access->Flags == ReadOnly ||
                    Access->Flags == ReadWrite,
                "bad access flags");
        // New regions make instructions check their rights again.
        for (const Region &Old : findMappings(D, Address, Bytes)) {
          D.Addresses.remove(Old.Begin);
          D.Addresses.add(Old.Kind, Old.Begin, Old.End - Old.Begin, Old.Storage)
              .Allowed = static_cast<Rights>(Access->Flags);
        }
      },
      Requirement::Init);
}

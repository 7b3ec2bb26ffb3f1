// The state behind the entry points. One lock guards all of it.
//
// Asynchronous work is queued, and runs only when the host waits for it. A
// host that forgets to wait therefore sees stale data every time, and a stream
// that the host waits for runs before the others.
#ifndef POLYLIFT_SIM_DRIVER_DRIVER_H
#define POLYLIFT_SIM_DRIVER_DRIVER_H

#include "driver/Api.h"
#include "driver/Settings.h"
#include "machine/Scheduler.h"

#include <chrono>
#include <functional>
#include <mutex>

namespace sim {

constexpr uint64_t DefaultSharedLimit = 48 << 10;

/// Owns objects that the host names by handles, which are never reused.
template <class T> class HandleTable {
public:
  void *add(T Object) {
    Objects.emplace(++Last, std::make_shared<T>(std::move(Object)));
    return std::bit_cast<void *>(Last);
  }
  const std::shared_ptr<T> &getShared(void *Handle) const {
    auto Found = Objects.find(std::bit_cast<uintptr_t>(Handle));
    require(Found != Objects.end(), "invalid handle",
            CUDA_ERROR_INVALID_HANDLE);
    return Found->second;
  }
  T &operator[](void *Handle) const { return *getShared(Handle); }
  void remove(void *Handle) {
    getShared(Handle);
    Objects.erase(std::bit_cast<uintptr_t>(Handle));
  }
  void clear() { Objects.clear(); }
  auto begin() const { return Objects.begin(); }
  auto end() const { return Objects.end(); }

private:
  std::map<uintptr_t, std::shared_ptr<T>> Objects;
  // Low handles name the built-in streams, and each table has its own range.
  uintptr_t Last = std::bit_cast<uintptr_t>(this) << 16;
};

struct Context {
  struct Stream {
    uint64_t LastWork = 0;
  };

  struct Work {
    const Stream *Queue;
    std::function<void()> Action;
  };

  /// Work is numbered from one.
  uint64_t enqueue(CUstream Handle, std::function<void()> Action);
  /// Runs that work and what its stream has before it. The default stream
  /// is ordered with respect to every other stream.
  void finishUpTo(uint64_t Last);
  void finishAll();
  Stream &getStream(CUstream Handle);

  int Device = 0;
  unsigned Retains = 0;
  CUresult Fault = CUDA_SUCCESS; // Once set, every later call returns it.
  HandleTable<Stream> Streams;
  Stream DefaultStream;
  std::map<uint64_t, Work> Pending;
  uint64_t Queued = 0;
};

struct Event {
  bool Timed = true;
  Context *RecordedIn = nullptr;
  uint64_t Work = 0;
  std::chrono::steady_clock::time_point Time = {};
};

struct Log {
  void write(std::string_view Text) const;

  char *Buffer = nullptr;
  size_t Capacity = 0;
  void **Length = nullptr;
};

struct Link {
  Log Errors;
  std::unique_ptr<Program> Parsed;
  std::string Image;
};

struct Module {
  Context *Owner;
  std::unique_ptr<Program> Source;
  std::map<std::string_view, CUfunction> Kernels;
};

struct LoadedKernel {
  Context *Owner;
  std::unique_ptr<Kernel> Code;
  uint64_t DynamicSharedLimit;
};

struct Driver {
  struct Pages {
    std::shared_ptr<uint8_t> Storage;
    uint64_t Bytes;
  };

  Context &getContext(int Device);
  /// The calling thread's context. Throws if there is none or it has faulted.
  Context &getCurrentContext();
  void finishAllContexts();

  Settings Config;
  std::mutex Lock;
  bool Initialised = false;
  bool Forked = false;
  std::deque<Context> Contexts{Config.Devices};
  Memory Addresses;
  Scheduler Machine{Addresses, Config.Seed};
  uint64_t BytesInUse = 0;
  std::map<uint64_t, uint64_t> Reservations; // Beginning to end.
  HandleTable<Pages> Allocations;
  HandleTable<Event> Events;
  HandleTable<Link> Links;
  HandleTable<Module> Modules;
  HandleTable<LoadedKernel> Kernels;
};

/// Device memory, which counts against the limit while anything refers to it.
std::shared_ptr<uint8_t> allocateDeviceMemory(Driver &D, uint64_t Bytes);

/// The calling thread's stack of contexts.
struct ContextStack {
  std::array<Context *, 32> Items;
  size_t Depth;
};
ContextStack &getContextStack();

enum class Requirement : uint8_t { Nothing, Init, Context };

/// Runs the body of the entry point `Name` under the lock, and turns an Error
/// into a result. One with a message is described on standard error.
CUresult runEntryPoint(const char *Name,
                       const std::function<void(Driver &)> &Body,
                       Requirement Level = Requirement::Context);

/// Dereferences \p Pointer. Throws if it is null.
template <class T> T &checkedDeref(T *Pointer) {
  require(Pointer, "null pointer");
  return *Pointer;
}

} // namespace sim

#endif

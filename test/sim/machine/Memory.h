// The device's address space. Its addresses are not valid on the host, so a
// host access to one faults at once.
#ifndef POLYLIFT_SIM_MACHINE_MEMORY_H
#define POLYLIFT_SIM_MACHINE_MEMORY_H

#include "ptx/Program.h"

#include <map>
#include <memory>

namespace sim {

/// Every byte starts as this, which reads as a NaN or as -1.
constexpr uint64_t Poison = ~uint64_t(0);

enum Rights : uint8_t { NoAccess = 0, ReadOnly = 1, ReadWrite = 3 };

/// Zero-filled host pages, which cost nothing until they are touched.
std::shared_ptr<uint8_t> allocatePages(uint64_t Bytes);

/// A run of device addresses that host bytes back.
struct Region {
  enum Origin : uint8_t {
    Window,
    Allocated,
    Symbol,
    Mapped,
    Pinned,
    Registered
  };

  uint64_t Begin = 0;
  uint64_t End = 0;
  uint8_t *Host = nullptr;
  /// Bytes are stored exclusive-ored with this. With Poison for a key, fresh
  /// pages read as poisoned though nothing has filled them.
  uint64_t Key = 0;
  Origin Kind = Window;
  Rights Allowed = ReadWrite;
  std::shared_ptr<uint8_t> Storage = nullptr;

  uint8_t *at(uint64_t Address) const { return Host + (Address - Begin); }
  bool isHostMemory() const { return Kind == Pinned || Kind == Registered; }
};

/// The generic address of address zero in a state space.
constexpr uint64_t getWindowBase(Space Where) {
  return Where < Space::Shared ? 0 : uint64_t(Where) << 48;
}

class Memory {
public:
  Memory();

  /// Fresh device addresses, never reused and with a gap on either side.
  uint64_t reserve(uint64_t Bytes, uint64_t Alignment);
  /// Zero bytes read as poison in device memory proper, but not in a module's
  /// variables or in host memory.
  Region &add(Region::Origin Kind, uint64_t Begin, uint64_t Bytes,
              std::shared_ptr<uint8_t> Storage);
  /// Instructions cache pointers to regions, so this leaves an empty one.
  void remove(uint64_t Begin);
  void removeAll(Region::Origin Kind);

  /// The region that holds an address, or null.
  Region *find(uint64_t Address) const;
  bool overlaps(uint64_t Begin, uint64_t End) const;

  /// The scheduler points these at the running thread's memory.
  Region &getWindow(Space Where) const {
    return *ByAddress.at(getWindowBase(Where));
  }

  /// The host's accesses. Each may cross adjacent regions, and throws if a
  /// byte is inaccessible.
  void check(uint64_t Address, uint64_t Bytes, Rights Needed) const;
  void read(uint64_t Address, void *To, uint64_t Bytes) const;
  void write(uint64_t Address, const void *From, uint64_t Bytes) const;

  /// Describes the region around \p Address, for an error message.
  std::string describe(uint64_t Address) const;

private:
  template <class Visitor>
  void forEachPiece(uint64_t Address, uint64_t Bytes, Rights Needed,
                    Visitor Visit) const;

  std::deque<Region> Regions;
  /// Instructions remember regions, so only those with fixed rights are reused.
  std::vector<Region *> FreeSymbolRegions;
  std::map<uint64_t, Region *> ByAddress;
  uint64_t NextAddress = uint64_t(1) << 57;
};

} // namespace sim

#endif

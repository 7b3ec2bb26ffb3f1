#include "machine/Memory.h"
#include "Error.h"

#include <algorithm>
#include <sys/mman.h>

namespace sim {

std::shared_ptr<uint8_t> allocatePages(uint64_t Bytes) {
  void *Pages = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(Pages != MAP_FAILED, "", CUDA_ERROR_OUT_OF_MEMORY);
  return {static_cast<uint8_t *>(Pages),
          [Bytes](uint8_t *Unused) { munmap(Unused, Bytes); }};
}

Memory::Memory() {
  for (Space Where : {Space::Shared, Space::Local, Space::Param})
    add(Region::Window, getWindowBase(Where), 0, nullptr);
  getWindow(Space::Param).Allowed = ReadOnly;
}

uint64_t Memory::reserve(uint64_t Bytes, uint64_t Alignment) {
  constexpr uint64_t Gap = uint64_t(1) << 32;
  uint64_t Begin = alignTo(NextAddress, std::max(Alignment, Gap));
  NextAddress = Begin + Bytes + Gap;
  return Begin;
}

Region &Memory::add(Region::Origin Kind, uint64_t Begin, uint64_t Bytes,
                    std::shared_ptr<uint8_t> Storage) {
  uint64_t Key =
      Kind == Region::Allocated || Kind == Region::Mapped ? Poison : 0;
  Region *Added = nullptr;
  if (Kind == Region::Symbol && !FreeSymbolRegions.empty()) {
    Added = FreeSymbolRegions.back();
    FreeSymbolRegions.pop_back();
  } else {
    Added = &Regions.emplace_back();
  }
  return *(ByAddress[Begin] =
               Added) = {Begin, Begin + Bytes, Storage.get(),     Key,
                         Kind,  ReadWrite,     std::move(Storage)};
}

void Memory::remove(uint64_t Begin) {
  Region *Removed = ByAddress.extract(Begin).mapped();
  if (Removed->Kind == Region::Symbol)
    FreeSymbolRegions.push_back(Removed);
  *Removed = Region();
}

void Memory::removeAll(Region::Origin Kind) {
  for (auto [Begin, Each] : std::map(ByAddress))
    if (Each->Kind == Kind)
      remove(Begin);
}

Region *Memory::find(uint64_t Address) const {
  auto After = ByAddress.upper_bound(Address);
  if (After == ByAddress.begin())
    return nullptr;
  Region *Before = std::prev(After)->second;
  return Address < Before->End ? Before : nullptr;
}

bool Memory::overlaps(uint64_t Begin, uint64_t End) const {
  auto After = ByAddress.lower_bound(Begin);
  return find(Begin) || (After != ByAddress.end() && After->first < End);
}

template <class Visitor>
void Memory::forEachPiece(uint64_t Address, uint64_t Bytes, Rights Needed,
                          Visitor Visit) const {
  for (uint64_t Done = 0; Done < Bytes;) {
    uint64_t Next = Address + Done;
    const Region *Piece = find(Next);
    if (!Piece || Piece->Kind == Region::Window || Piece->Allowed < Needed)
      throw Error(CUDA_ERROR_INVALID_VALUE, "cannot reach " + describe(Next));
    uint64_t Length = std::min(Bytes - Done, Piece->End - Next);
    Visit(Piece->at(Next), static_cast<uint8_t>(Piece->Key), Done, Length);
    Done += Length;
  }
}

static void copyWithKey(uint8_t *To, const uint8_t *From, uint64_t Bytes,
                        uint8_t Key) {
  for (uint64_t I = 0; I < Bytes; ++I)
    To[I] = From[I] ^ Key;
}

void Memory::check(uint64_t Address, uint64_t Bytes, Rights Needed) const {
  forEachPiece(Address, Bytes, Needed, [](auto...) {});
}

void Memory::read(uint64_t Address, void *To, uint64_t Bytes) const {
  forEachPiece(Address, Bytes, ReadOnly,
               [&](uint8_t *Host, uint8_t Key, uint64_t Done, uint64_t Length) {
                 copyWithKey(static_cast<uint8_t *>(To) + Done, Host, Length,
                             Key);
               });
}

void Memory::write(uint64_t Address, const void *From, uint64_t Bytes) const {
  forEachPiece(Address, Bytes, ReadWrite,
               [&](uint8_t *Host, uint8_t Key, uint64_t Done, uint64_t Length) {
                 copyWithKey(Host, static_cast<const uint8_t *>(From) + Done,
                             Length, Key);
               });
}

static std::string getRegionName(const Region &R) {
  if (R.Begin == getWindowBase(Space::Shared))
    return "shared memory";
  if (R.Begin == getWindowBase(Space::Local))
    return "local memory";
  if (R.Begin == getWindowBase(Space::Param))
    return "the parameters";
  const char *Access = R.Allowed == NoAccess ? "inaccessible " : "read-only ";
  return std::string("the ") + (R.Allowed == ReadWrite ? "" : Access) +
         "memory at " + formatHex(R.Begin);
}

std::string Memory::describe(uint64_t Address) const {
  constexpr uint64_t Near = uint64_t(1) << 30;
  const Region *Closest = find(Address);
  if (auto After = ByAddress.upper_bound(Address + Near);
      !Closest && After != ByAddress.begin())
    Closest = std::prev(After)->second;
  if (!Closest || Address > Closest->End + Near)
    return formatHex(Address) + ", which is not device memory";
  return "offset " +
         std::to_string(static_cast<int64_t>(Address - Closest->Begin)) +
         " in " + getRegionName(*Closest) + " (" +
         std::to_string(Closest->End - Closest->Begin) + " bytes)";
}

} // namespace sim

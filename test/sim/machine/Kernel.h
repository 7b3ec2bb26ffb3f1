// A kernel as the interpreter runs it: a flat array of ops, each of which ends
// by jumping to the handler of the next.
//
// Every operand is a slot in the thread's array of 64-bit registers; literals
// get slots too. A write extends its value to 64 bits and a read truncates it.
// Nothing recurses, so device functions have fixed slots and local addresses.
#ifndef POLYLIFT_SIM_MACHINE_KERNEL_H
#define POLYLIFT_SIM_MACHINE_KERNEL_H

#include "Error.h"
#include "machine/Memory.h"

#include <array>
#include <bit>
#include <cstring>

namespace sim {

constexpr unsigned WarpSize = 32;

struct Op;
struct Thread;
using Slot = uint32_t;
using Handler = void (*)(const Op *I, uint64_t *R, Thread &T);
using Lanes = std::array<Thread *, WarpSize>;
/// Runs once all the lanes in `Mask` have stopped at a warp-wide op.
using Collective = void (*)(const Lanes &Warp, uint32_t Mask);

struct Op {
  Handler Run = nullptr;
  Slot Dest = 0;
  std::array<Slot, 4> Src = {};
  uint32_t Mode = 0; // Modifiers that the handler looks at.
  union {
    uint64_t Offset = 0;
    const uint32_t *List;
  };
  union {
    const Op *Target = nullptr;
    mutable const Region *LastRegion;
    Collective RunCollective;
  };
};

/// The Mode of a barrier. Its sources are a number, a count and a predicate.
enum BarrierMode : uint8_t {
  Aligned = 1,
  ArriveOnly = 2,
  CountVotes = 4,
  AllVotes = 8,
  AnyVote = 16,
};

struct Kernel {
  struct Origin {
    const Function *Func;
    const Instruction *Inst;
  };
  struct Parameter {
    uint64_t Offset;
    uint64_t Size;
  };

  const Function *Source = nullptr;
  uint64_t Serial = 0; // Unlike the kernel's address, never reused.
  std::vector<Op> Ops;
  std::vector<Origin> Origins; // One for each op.
  std::deque<std::vector<uint32_t>> Lists;
  std::vector<std::pair<Slot, uint64_t>> Constants;
  std::vector<Parameter> Parameters;
  Slot SlotCount = SpecialRegisterCount;
  uint64_t ParameterBytes = 0;
  uint64_t LocalBytes = 0;
  uint64_t SharedBytes = 0; // Dynamic shared memory starts here.
};

/// Translates a kernel and all that it calls; its module must be loaded. An
/// unknown instruction becomes an op that faults. With `Interleave`, a thread
/// may be switched out after any load that other threads could race with.
std::unique_ptr<Kernel> decodeKernel(const Function &Entry, bool Interleave);

struct Thread {
  enum Stop : uint8_t { Exited, Yielded, AtBarrier, AtCollective };
  struct AsyncCopy {
    uint8_t *To;
    std::array<uint8_t, 16> Data;
    uint32_t Bytes;
    uint64_t Group;
  };

  void stop(const Op *At, Stop NewReason) {
    Pc = At;
    Reason = NewReason;
  }
  [[noreturn]] void fault(const Op *At, CUresult Code,
                          const std::string &What) {
    Pc = At;
    throw Error(Code, What);
  }
  uint64_t getSource(unsigned N) const { return Registers[Pc->Src[N]]; }

  const Op *Pc = nullptr;
  Stop Reason = Exited;
  int TimeSlice = 0;        // Yield points left before a thread switch.
  uint64_t Branches = 0;    // Executed since the scheduler last counted them.
  uint64_t PreparedFor = 0; // The kernel whose constants are in the registers.
  const Memory *Device = nullptr;
  std::vector<uint64_t> Registers;
  std::vector<uint8_t> Local;
  std::vector<AsyncCopy> Copies;
  uint64_t CommittedGroups = 0;
};

template <class T> T fromBits(uint64_t Bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return Bits & 1;
  } else {
    T Value;
    std::memcpy(static_cast<void *>(&Value), &Bits, sizeof(Value));
    return Value;
  }
}

template <class T> uint64_t toBits(T Value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(Value);
  } else {
    uint64_t Bits = 0;
    std::memcpy(&Bits, static_cast<void *>(&Value), sizeof(Value));
    return Bits;
  }
}

/// Calls `Visit` with the number of each lane in `Mask`, lowest first.
template <class Visitor> void forEachLane(uint32_t Mask, Visitor Visit) {
  for (; Mask; Mask &= Mask - 1)
    Visit(static_cast<unsigned>(std::countr_zero(Mask)));
}

/// Ends a handler by jumping to the handler of another op.
#define SIM_GOTO(Next) [[clang::musttail]] return (Next)->Run((Next), R, T)

} // namespace sim

#endif

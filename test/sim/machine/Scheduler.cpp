#include "machine/Scheduler.h"

#include <algorithm>
#include <cfenv>
#include <span>

namespace sim {
namespace {

constexpr unsigned BarrierCount = 16;
constexpr int MaxTimeSlice = 4;

/// The sets of lanes are bit masks.
struct Warp {
  Lanes Threads = {};
  uint32_t Live = 0; // Not exited, though perhaps not started.
  uint32_t Ready = 0;
  uint32_t AtCollective = 0;
  uint32_t AtBarrier = 0;

  Thread &getFirstThread(uint32_t Mask) const {
    return *Threads[std::countr_zero(Mask)];
  }
};

/// Keeps the host's rounding mode, flags and traps apart from the kernel's.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&Saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&Saved); }

private:
  std::fenv_t Saved;
};

void setTriple(uint64_t *To, Extent From) {
  To[0] = From.X;
  To[1] = From.Y;
  To[2] = From.Z;
}

Extent getCoordinates(uint64_t Index, Extent Within) {
  if (Index < Within.X)
    return {Index, 0, 0};
  return {Index % Within.X, Index / Within.X % Within.Y,
          Index / Within.X / Within.Y};
}

std::string describeLocation(const Thread &T, const Kernel &Code) {
  auto Triple = [&](unsigned First) {
    return "(" + std::to_string(T.Registers[First]) + "," +
           std::to_string(T.Registers[First + 1]) + "," +
           std::to_string(T.Registers[First + 2]) + ")";
  };
  auto [Func, Inst] = Code.Origins[T.Pc - Code.Ops.data()];
  return "'" + std::string(Inst->Opcode) + "' on line " +
         std::to_string(Inst->Line) + " in " + std::string(Func->Name) +
         ", block " + Triple(BlockId) + ", thread " + Triple(ThreadId);
}

} // namespace

class Scheduler::Block {
public:
  Block(Scheduler &Owner, const Launch &Job, uint64_t Index)
      : Owner(Owner), Job(Job),
        Warps(alignTo(Job.Block.count(), WarpSize) / WarpSize),
        Shared(Job.Code->SharedBytes + Job.DynamicSharedBytes,
               static_cast<uint8_t>(Poison)) {
    setTriple(&Specials[BlockSize], Job.Block);
    setTriple(&Specials[BlockId], getCoordinates(Index, Job.Grid));
    setTriple(&Specials[GridSize], Job.Grid);
    Specials[DynamicSharedSize] = Job.DynamicSharedBytes;
    for (Warp &W : Warps)
      W.Live = W.Ready = ~0U;
    Warps.back().Ready = Warps.back().Live >>= -Job.Block.count() % WarpSize;
  }

  /// Returns whether every thread has exited.
  bool run() {
    Owner.SharedWindow.Host = Shared.data();
    Owner.SharedWindow.End = Owner.SharedWindow.Begin + Shared.size();
    try {
      do {
        CyclicPermutation Order = Owner.makePermutation(Warps.size());
        for (size_t N = 0; N < Warps.size(); ++N)
          runWarp(Warps[Order.next()]);
      } while (releaseBarriers());
      return isDone();
    } catch (const Error &Fault) {
      throw Error(Fault.Code, Fault.what() + (": " + describeLocation(
                                                         *Current, *Job.Code)));
    }
  }

private:
  [[noreturn]] void fail(Thread &T, const char *Reason) {
    Current = &T;
    throw Error(CUDA_ERROR_LAUNCH_FAILED, Reason);
  }

  bool isDone() {
    if (std::ranges::any_of(Warps, &Warp::Ready))
      return false;
    for (const Warp &W : Warps)
      if (W.Live)
        fail(W.getFirstThread(W.AtCollective ? W.AtCollective : W.Live),
             "deadlock, waiting for threads that cannot arrive");
    return true;
  }

  Thread &start(uint64_t WarpIndex, unsigned Lane) {
    Thread &T = Owner.takeIdleThread(*Job.Code);
    uint64_t *R = T.Registers.data();
    std::memcpy(R, Specials.data(), sizeof(Specials));
    setTriple(R + ThreadId,
              getCoordinates(WarpIndex * WarpSize + Lane, Job.Block));
    R[LaneId] = Lane;
    R[WarpId] = WarpIndex;
    return T;
  }

  void runLane(Warp &W, unsigned Lane) {
    if (!W.Threads[Lane])
      W.Threads[Lane] = &start(&W - Warps.data(), Lane);
    Thread &T = *(Current = W.Threads[Lane]);
    Owner.LocalWindow.Host = T.Local.data();
    T.TimeSlice =
        MaxTimeSlice - static_cast<int>(Owner.randomBelow(MaxTimeSlice));
    T.Pc->Run(T.Pc, T.Registers.data(), T);
    Owner.Branches += std::exchange(T.Branches, 0);
    if (Job.BranchLimit && Owner.Branches > Job.BranchLimit)
      throw Error(CUDA_ERROR_LAUNCH_TIMEOUT, "the watchdog ends the kernel");

    uint32_t Bit = 1U << Lane;
    switch (T.Reason) {
    case Thread::Exited:
      W.Live &= ~Bit;
      Owner.Idle.push_back(&T);
      break;
    case Thread::Yielded:
      W.Ready |= Bit;
      break;
    case Thread::AtBarrier:
      W.AtBarrier |= Bit;
      break;
    case Thread::AtCollective:
      W.AtCollective |= Bit;
      break;
    }
  }

  void runWarp(Warp &W) {
    for (uint32_t Batch = std::exchange(W.Ready, 0); Batch;
         Batch = completeCollectives(W)) {
      if (!Owner.Random) {
        forEachLane(Batch, [&](unsigned Lane) { runLane(W, Lane); });
        continue;
      }
      CyclicPermutation Order = Owner.makePermutation(WarpSize);
      for (unsigned N = 0; N < WarpSize; ++N)
        if (unsigned Lane = Order.next(); Batch >> Lane & 1)
          runLane(W, Lane);
    }
  }

  /// Returns the lanes that can continue.
  uint32_t completeCollectives(Warp &W) {
    uint32_t Released = 0;
    for (uint32_t Left = W.AtCollective; Left;) {
      Thread &First = *(Current = &W.getFirstThread(Left));
      uint32_t Expected = First.getSource(0) & W.Live;
      uint32_t Arrived = 0;
      forEachLane(Expected & Left, [&](unsigned Lane) {
        const Thread &T = *W.Threads[Lane];
        if (T.Pc->RunCollective == First.Pc->RunCollective &&
            (T.getSource(0) & W.Live) == Expected)
          Arrived |= 1U << Lane;
      });
      Left &= ~Arrived;
      if (Arrived != Expected)
        continue;
      First.Pc->RunCollective(W.Threads, Arrived);
      forEachLane(Arrived, [&](unsigned Lane) { ++W.Threads[Lane]->Pc; });
      Released |= Arrived;
    }
    W.AtCollective &= ~Released;
    return Released;
  }

  /// The barrier at which all of a warp's live lanes wait.
  uint32_t getBarrierNumber(const Warp &W) {
    const Thread &First = W.getFirstThread(W.Live);
    auto Number = static_cast<uint32_t>(First.getSource(0));
    forEachLane(W.Live, [&](unsigned Lane) {
      Thread &T = *W.Threads[Lane];
      if (static_cast<uint32_t>(T.getSource(0)) != Number ||
          (T.Pc != First.Pc && T.Pc->Mode & Aligned))
        fail(T, "the lanes of a warp wait at different barriers");
      if (Number >= BarrierCount || T.getSource(1) % WarpSize)
        fail(T, "bad barrier number or thread count");
    });
    return Number;
  }

  static void release(std::span<Warp *const> Waiting) {
    auto ForEachThread = [&](auto Visit) {
      for (Warp *W : Waiting)
        forEachLane(W->Live, [&](unsigned Lane) { Visit(*W->Threads[Lane]); });
    };
    uint32_t VoterCount = 0;
    uint32_t TrueCount = 0;
    ForEachThread([&](Thread &T) {
      ++VoterCount;
      TrueCount += T.getSource(2) & 1;
    });
    ForEachThread([&](Thread &T) {
      if (T.Pc->Mode & CountVotes)
        T.Registers[T.Pc->Dest] = TrueCount;
      else if (T.Pc->Mode & (AllVotes | AnyVote))
        T.Registers[T.Pc->Dest] =
            TrueCount >= (T.Pc->Mode & AnyVote ? 1 : VoterCount);
      ++T.Pc;
    });
    for (Warp *W : Waiting)
      W->Ready = std::exchange(W->AtBarrier, 0);
  }

  /// Barriers count warps, and leave out threads that have exited. Returns
  /// whether any warp can continue.
  bool releaseBarriers() {
    std::array<std::vector<Warp *>, BarrierCount> Waiting;
    bool Progress = false;
    size_t LiveWarps = std::ranges::count_if(Warps, &Warp::Live);
    for (Warp &W : Warps) {
      if (!W.Live || W.AtBarrier != W.Live)
        continue;
      uint32_t Number = getBarrierNumber(W);
      const Thread &First = W.getFirstThread(W.Live);
      size_t Needed = static_cast<uint32_t>(First.getSource(1)) / WarpSize;
      if (First.Pc->Mode & ArriveOnly) {
        ++ArrivedCount[Number];
        release(std::array{&W});
        Progress = true;
      } else {
        Waiting[Number].push_back(&W);
      }
      if (Waiting[Number].size() + ArrivedCount[Number] >=
          (Needed ? Needed : LiveWarps)) {
        release(std::exchange(Waiting[Number], {}));
        ArrivedCount[Number] = 0;
        Progress = true;
      }
    }
    return Progress;
  }

  Scheduler &Owner;
  const Launch &Job;
  std::vector<Warp> Warps;
  std::vector<uint8_t> Shared;
  std::array<uint64_t, SpecialRegisterCount> Specials = {};
  std::array<uint32_t, BarrierCount> ArrivedCount =
      {}; // Arrived without waiting.
  Thread *Current = nullptr;
};

Scheduler::Scheduler(Memory &Device, std::optional<uint64_t> Seed)
    : Device(Device), SharedWindow(Device.getWindow(Space::Shared)),
      LocalWindow(Device.getWindow(Space::Local)), Random(Seed) {}

Thread &Scheduler::takeIdleThread(const Kernel &Code) {
  if (Idle.empty())
    Idle.push_back(&Threads.emplace_back());
  Thread &T = *Idle.back();
  Idle.pop_back();
  if (T.PreparedFor != Code.Serial) {
    T.PreparedFor = Code.Serial;
    T.Device = &Device;
    if (T.Registers.size() < Code.SlotCount)
      T.Registers.resize(Code.SlotCount, Poison);
    for (auto [Where, Value] : Code.Constants)
      T.Registers[Where] = Value;
    T.Local.assign(Code.LocalBytes, static_cast<uint8_t>(Poison));
  }
  T.Pc = Code.Ops.data();
  T.Copies.clear();
  return T;
}

void Scheduler::run(Launch &Job) {
  DefaultFloatEnvironment Environment;
  Region &Parameters = Device.getWindow(Space::Param);
  Parameters.Host = Job.Parameters.data();
  Parameters.End = Parameters.Begin + Job.Parameters.size();
  LocalWindow.End = LocalWindow.Begin + Job.Code->LocalBytes;

  Branches = 0;
  uint64_t Unstarted = Job.Grid.count();
  CyclicPermutation Order = makePermutation(Unstarted);
  std::deque<Block> Resident;
  while (Unstarted || !Resident.empty()) {
    if (Unstarted && Resident.size() < Job.ResidentBlocks) {
      Resident.emplace_front(*this, Job, Order.next());
      --Unstarted;
    }
    if (!Resident.front().run())
      Resident.push_back(std::move(Resident.front()));
    Resident.pop_front();
  }
}

} // namespace sim

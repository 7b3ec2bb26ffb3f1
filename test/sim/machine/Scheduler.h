// Runs a grid on the calling thread. A simulated thread runs until it exits,
// has to wait for others or yields. A block runs until it is done or only
// threads that yielded are left; then other blocks run.
#ifndef POLYLIFT_SIM_MACHINE_SCHEDULER_H
#define POLYLIFT_SIM_MACHINE_SCHEDULER_H

#include "machine/Kernel.h"

#include <numeric>
#include <random>
#include <utility>

namespace sim {

struct Extent {
  uint64_t X = 1;
  uint64_t Y = 1;
  uint64_t Z = 1;
  uint64_t count() const { return X * Y * Z; }
};

struct Launch {
  Extent Grid;
  Extent Block;
  uint64_t DynamicSharedBytes = 0;
  uint64_t ResidentBlocks = 1; // How many the device holds at once.
  uint64_t BranchLimit = 0;    // The watchdog's, unless zero.
  const Kernel *Code = nullptr;
  std::vector<uint8_t> Parameters = {};
};

/// Visits 0 to Count - 1 once each, in steps that wrap around.
class CyclicPermutation {
public:
  CyclicPermutation(uint64_t Count, uint64_t Start, uint64_t RoughStep)
      : Count(Count), Position(Start), Step(RoughStep + 1) {
    while (std::gcd(Step, Count) != 1)
      ++Step;
  }
  uint64_t next() { return std::exchange(Position, (Position + Step) % Count); }

private:
  uint64_t Count, Position, Step;
};

class Scheduler {
public:
  /// With a seed, blocks, warps and lanes run in a random order.
  Scheduler(Memory &Device, std::optional<uint64_t> Seed);

  /// Throws an Error that names the thread and instruction that faulted.
  void run(Launch &Job);

private:
  class Block;

  /// Zero unless the order is shuffled.
  uint64_t randomBelow(uint64_t Limit) {
    return Random ? (*Random)() % Limit : 0;
  }
  CyclicPermutation makePermutation(uint64_t Count) {
    return {Count, randomBelow(Count), randomBelow(Count)};
  }
  Thread &takeIdleThread(const Kernel &Code);

  uint64_t Branches = 0; // In this launch.
  Memory &Device;
  Region &SharedWindow;
  Region &LocalWindow;
  std::optional<std::mt19937_64> Random;
  /// A thread that exits passes its registers to the next, so a kernel without
  /// barriers needs only one set.
  std::deque<Thread> Threads;
  std::vector<Thread *> Idle;
};

} // namespace sim

#endif

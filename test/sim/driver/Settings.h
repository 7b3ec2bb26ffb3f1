// The POLYLIFT_SIM_* variables, as docs/simulator.md lists them.
#ifndef POLYLIFT_SIM_DRIVER_SETTINGS_H
#define POLYLIFT_SIM_DRIVER_SETTINGS_H

#include "Error.h"
#include "ptx/Program.h"

namespace sim {

/// Makes some calls of one function, or of any, fail.
struct FailureRule {
  std::string Name;
  uint64_t First = 0;
  bool AndLater = false;
  std::optional<CUresult> Code;
  uint64_t Seen = 0;

  /// Counts a call, and returns the result to force on it.
  CUresult apply(std::string_view Call);
};

struct Settings {
  /// Reads the environment. A malformed value ends the process.
  Settings();

  PtxLimits getPtxLimits() const;
  uint64_t getSharedBytesPerProcessor() const;
  uint64_t getSharedBytesPerBlock() const; // If the kernel opts in.
  uint64_t getThreadsPerProcessor() const;
  uint64_t getBlocksPerProcessor() const {
    return Architecture >= 90 ? 32 : 16;
  }

  uint64_t Architecture;
  uint64_t Devices;
  uint64_t DriverVersion;
  uint64_t MemoryBytes;
  uint64_t Processors;
  uint64_t ReservableBytes;
  uint64_t DoubleRatio;
  uint64_t WatchdogBranches; // Zero if there is no watchdog.
  bool HasVirtualMemory;
  bool Trace;
  std::optional<uint64_t> Seed;
  std::vector<FailureRule> Failures;
};

} // namespace sim

#endif

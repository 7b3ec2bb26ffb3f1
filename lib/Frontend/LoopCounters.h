#ifndef POLYLIFT_FRONTEND_LOOPCOUNTERS_H
#define POLYLIFT_FRONTEND_LOOPCOUNTERS_H

#include "llvm/Analysis/LoopInfo.h"

namespace polylift {

/// What depends on a loop's counters. It tells a loop over data from a time
/// loop before any callee is inlined or known.
enum class CounterUse {
  NoCounter,
  ExitTestOnly,
  /// A branch within the loop, but no address or argument.
  Control,
  /// An address or an argument of a call.
  Data
};

CounterUse getCounterUse(const llvm::Loop &L);

} // namespace polylift

#endif

// Timers and tracing behind a flag, as in `if (verbose) printf(...)`, are
// assumed to be off. The canonical nest omits them, and its guard tests the
// flag.
#ifndef POLYLIFT_FRONTEND_CANONICAL_DISABLEDCALLS_H
#define POLYLIFT_FRONTEND_CANONICAL_DISABLEDCALLS_H

#include "llvm/IR/InstrTypes.h"

namespace polylift {

/// Returns true if `Call` prints or takes none of a loop's data, and is in the
/// only block of an `if` without an `else` that tests a flag: an argument or a
/// variable in memory that is not zero.
bool isDisabledCall(const llvm::CallBase &Call);

/// Returns true if `Block` has such a call that a kernel cannot make.
bool hasDisabledCall(const llvm::BasicBlock *Block);

} // namespace polylift

#endif

// Entering and leaving the runtime. Entry takes the one runtime lock and
// disables cancellation; exit restores the caller's errno, floating-point
// environment and driver context.
#ifndef POLYLIFT_RUNTIME_EXECUTION_ENTRY_H
#define POLYLIFT_RUNTIME_EXECUTION_ENTRY_H

#include "execution/context.h"

// These bracket each exported call, and may nest.
void enter_runtime(void);
void leave_runtime(void);

// These hold the lock between exported calls. Call both inside a bracket.
void retain_runtime_lock(void);
void release_runtime_lock(void);

// Returns whether this thread held the lock before the current bracket.
bool is_entry_nested(void);

// Returns whether the caller rounds to nearest, keeps subnormals and traps no
// exception.
bool has_default_float_mode(void);

// Call this in a forked child, which has none of the waiting threads.
void reset_lock_waiters(void);

#endif

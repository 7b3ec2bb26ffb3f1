// Guards and instrumented clones use more stack than the original code. These
// functions keep a recursion from multiplying the difference.
#ifndef POLYLIFT_RUNTIME_EXECUTION_STACK_H
#define POLYLIFT_RUNTIME_EXECUTION_STACK_H

#include "support/intervals.h"

#define FRAME_ADDRESS ((uintptr_t)__builtin_frame_address(0))

// Records a call of `callee`, which may be null, from the frame at `address`.
// Returns whether the active calls are too deep for larger frames.
bool stack_record_call(uintptr_t address, const void *callee);

// Returns the same for the frame at `address`, and records no call.
bool stack_is_deep(uintptr_t address);

// Returns this thread's stack, or an empty interval if it is unknown.
struct interval stack_get_bounds(void);

// Returns whether enough of the stack is left for the driver and its JIT.
bool stack_fits_driver(void);

#endif

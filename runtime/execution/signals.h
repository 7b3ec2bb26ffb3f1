// Lets the program's signal handlers see current memory.
//
// While the device holds data, a trampoline replaces each handler that does
// more than set a flag. It has everything written back, which restores the
// program's handlers, and then raises the signal again. A signal that
// interrupts the runtime stays blocked until its thread has left the runtime.
//
// A write-back precedes sigaction, like any other unknown call, so only another
// thread can observe a trampoline.
//
// All but the last function need the runtime lock.
#ifndef POLYLIFT_RUNTIME_EXECUTION_SIGNALS_H
#define POLYLIFT_RUNTIME_EXECUTION_SIGNALS_H

// Installs the trampolines. A dedicated thread calls `write_back` for them;
// that must take the lock, flush, and call signals_resend_timed_out.
bool signals_intercept(void (*write_back)(void));

// Raises again each signal whose trampoline gave up waiting for `write_back`.
void signals_resend_timed_out(void);

// Restores the program's handlers.
void signals_restore(void);

// Returns whether a handler for an asynchronous signal is intercepted.
bool signals_may_interrupt(void);

// Call this after releasing the lock.
void signals_unblock_deferred(void);

#endif

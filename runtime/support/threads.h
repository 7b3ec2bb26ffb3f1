// The runtime's own threads.
#ifndef POLYLIFT_RUNTIME_SUPPORT_THREADS_H
#define POLYLIFT_RUNTIME_SUPPORT_THREADS_H

#include "support/common.h"

#include <signal.h>

// Records the process's CPU affinity. Call it before OpenMP binds the main
// thread to one CPU.
void record_cpu_affinity(void);

extern HIDDEN unsigned recorded_cpu_count;

static inline unsigned get_cpu_count(void) { return recorded_cpu_count; }

// Blocks every signal in this thread, and returns the previous mask.
sigset_t block_signals(void);

// Starts a detached thread with the recorded affinity and all signals blocked.
// Does not set last_error.
bool spawn_thread(void *(*function)(void *), void *argument);

#endif

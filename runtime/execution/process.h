// The process's start, forks and exit.
#ifndef POLYLIFT_RUNTIME_EXECUTION_PROCESS_H
#define POLYLIFT_RUNTIME_EXECUTION_PROCESS_H

#include "polylift/abi.h"

// Initialises the runtime on the first call. Needs the runtime lock.
void start_runtime(void);

// The same, with the lock. It is exported, so that if several copies of the
// runtime interpose each other, only the one that serves the process starts.
void polylift_start(void) __asm__(POLYLIFT_SYMBOL_NAME(polylift_start));

#endif

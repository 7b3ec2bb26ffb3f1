// The threads that share a large inspection or the host side of a large
// transfer. The caller of thread_pool_run is worker 0.
#ifndef POLYLIFT_RUNTIME_SUPPORT_THREAD_POOL_H
#define POLYLIFT_RUNTIME_SUPPORT_THREAD_POOL_H

#include "support/threads.h"

enum { MAX_WORKER_COUNT = 12 };

static inline unsigned get_worker_count(void) {
  return MIN(get_cpu_count(), MAX_WORKER_COUNT);
}

// Starts as many of the other workers as it can.
void thread_pool_start(void);

// Calls `task` on this thread, and on those workers below `worker_count` that
// wake before that call returns. Returns when all calls have returned. Any
// worker but 0 may be absent, so the calls must share one work queue.
void thread_pool_run(unsigned worker_count,
                     void (*task)(unsigned worker, void *argument),
                     void *argument);

#endif

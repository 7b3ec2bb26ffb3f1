// Shows each invocation on the device as an NVTX range. Does nothing unless a
// profiler has set NVTX_INJECTION64_PATH.
#ifndef POLYLIFT_RUNTIME_TRACE_NVTX_H
#define POLYLIFT_RUNTIME_TRACE_NVTX_H

#include "trace/log.h"

void nvtx_push_range(const struct source_location *location);
void nvtx_pop_range(void);

#endif

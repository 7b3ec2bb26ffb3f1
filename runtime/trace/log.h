// The lines of POLYLIFT_LOG.
#ifndef POLYLIFT_RUNTIME_TRACE_LOG_H
#define POLYLIFT_RUNTIME_TRACE_LOG_H

#include "support/common.h"

struct source_location {
  char *file;
  char *function;
  uint32_t line;
};

// Makes the current time the origin of the log and the timeline.
void reset_trace_clock(void);

// Converts a result of get_monotonic_seconds to seconds since that origin.
double get_trace_time(double monotonic_seconds);

// `location` may be null.
PRINTF_LIKE(2)
void log_message(const struct source_location *location, const char *format,
                 ...);

#endif

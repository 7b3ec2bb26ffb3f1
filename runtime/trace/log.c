#include "trace/log.h"

#include "support/error.h"
#include "support/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static double origin_seconds;

void reset_trace_clock(void) { origin_seconds = get_monotonic_seconds(); }

double get_trace_time(double monotonic_seconds) {
  return monotonic_seconds - origin_seconds;
}

void log_message(const struct source_location *location, const char *format,
                 ...) {
  if (settings.log_descriptor < 0)
    return;
  char message[2 * sizeof last_error.message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  double time = get_trace_time(get_monotonic_seconds());
  if (location)
    dprintf(settings.log_descriptor, "polylift: %.6f %s:%" PRIu32 ": %s\n",
            time, location->file, location->line, message);
  else
    dprintf(settings.log_descriptor, "polylift: %.6f %s\n", time, message);
}

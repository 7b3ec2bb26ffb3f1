#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

thread_local struct error last_error;

bool set_error(enum reject_reason reason, const char *format, ...) {
  struct error error = {.reason = reason};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  last_error = error;
  return false;
}

void exit_with_error(const char *format, ...) {
  if (ftrylockfile(stdout) == 0)
    fflush(stdout);
  va_list arguments;
  va_start(arguments, format);
  dprintf(STDERR_FILENO, "polylift: error: ");
  vdprintf(STDERR_FILENO, format, arguments);
  dprintf(STDERR_FILENO, "\n");
  va_end(arguments);
  _exit(EXIT_FAILURE);
}

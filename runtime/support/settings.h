// The settings from the environment.
#ifndef POLYLIFT_RUNTIME_SUPPORT_SETTINGS_H
#define POLYLIFT_RUNTIME_SUPPORT_SETTINGS_H

#include "support/common.h"

enum offload_mode { MODE_AUTO, MODE_ALWAYS, MODE_NEVER, MODE_VERIFY };

struct settings {
  enum offload_mode mode;
  const char *mode_name; // Null until read_settings has run.
  char *statistics_path; // Null if POLYLIFT_STATS is unset.
  int log_descriptor;    // Negative if POLYLIFT_LOG is unset.
};

extern HIDDEN struct settings settings;

// Ends the program if a value is invalid.
void read_settings(void);

// Opens `pattern` for writing, with each %p replaced by the process id. Returns
// a file descriptor, or -1 with errno set.
int create_output_file(const char *pattern, int flags);

// Returns the index of this process among those that an MPI launcher started on
// its node, or zero.
unsigned long get_local_rank(void);

#endif

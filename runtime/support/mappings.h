// The kinds of memory mappings in the process.
#ifndef POLYLIFT_RUNTIME_SUPPORT_MAPPINGS_H
#define POLYLIFT_RUNTIME_SUPPORT_MAPPINGS_H

#include "support/intervals.h"

struct mappings {
  struct intervals anonymous; // Private, and not backed by a file.
  // Other processes and file I/O can read and write these bytes without any
  // call that the runtime observes.
  struct intervals shared;
  struct intervals aliased; // Shared, and mapped twice in this process.
};

// The result of the latest refresh_mappings.
extern struct mappings mappings;

// Reads /proc/self/maps.
bool refresh_mappings(void);

#endif

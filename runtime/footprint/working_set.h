// The ranges that an invocation needs mapped, uploaded and marked dirty, with
// small gaps filled.
#ifndef POLYLIFT_RUNTIME_FOOTPRINT_WORKING_SET_H
#define POLYLIFT_RUNTIME_FOOTPRINT_WORKING_SET_H

#include "footprint/footprint.h"

// Further strided writes are tracked by shadow copies.
enum { MAX_STRIDED_WRITES = 128 };

struct working_set {
  struct intervals accessed;    // Must be mapped.
  struct intervals inputs;      // Must be valid before the kernels run.
  struct intervals must_access; // The program accesses every page.
  struct intervals modified;    // May be written, in one of these ways:
  struct intervals overwritten; // every byte,
  struct intervals shadowed;    // the bytes that differ from a shadow copy,
  const struct strided_range *strided[MAX_STRIDED_WRITES]; // or exactly these.
  size_t strided_count;
};

// What the device holds already. coherence/ defines the sets.
struct resident_ranges {
  const struct intervals *valid;
  const struct intervals *dirty;
  const struct intervals *overwritten;
  const struct intervals *shadowed;
  size_t strided_count;
};

void working_set_clear(struct working_set *set);

// Adds a range whose every byte is read, written, or both.
void working_set_add_range(struct working_set *set, struct interval range,
                           bool is_read, bool is_written);

// The result points into `footprint`.
void working_set_compute(struct working_set *set,
                         const struct footprint *footprint,
                         const struct resident_ranges *resident);

#endif
